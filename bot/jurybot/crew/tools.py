"""Makes tools, for agents and for workflow steps, out of typed Python functions."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model

from jurybot.crew.schema import problems, wire_schema
from jurybot.errors import JurybotError
from jurybot.providers.wire import ToolSpec
from jurybot.repo.source import Source


class ToolError(JurybotError):
    """A tool could not do what was asked. An agent is told why, and may try something else."""


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)


@dataclass(frozen=True)
class Workspace:
    """The first argument of every tool."""

    source: Source


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    for_agents: bool
    only_for: str | None = None
    """The one agent that may hold it."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function).parameters.items())[1:])

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (self.hints[name], ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in self.parameters.items()
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, wire_schema(self._arguments, all_required=False))

    def parse(self, arguments: str) -> dict[str, Any]:
        try:
            return dict(self._arguments.model_validate_json(arguments or "{}"))
        except ValidationError as error:
            raise ToolError(f"Wrong arguments: {problems(error)}.") from error

    def check(self, arguments: Mapping[str, Any]) -> None:
        """Refuses a workflow that feeds this tool another step's result of the wrong type."""
        for name, value in arguments.items():
            try:
                _adapter(self.hints[name]).validate_python(value)
            except ValidationError as error:
                raise ToolError(f"`{name}` is not what {self.name} takes: {problems(error)}.") from error

    async def call(self, workspace: Workspace, arguments: Mapping[str, Any]) -> Any:
        """Runs the function, off the event loop unless it is async, and checks the result against its return type."""
        if inspect.iscoroutinefunction(self.function):
            result = await self.function(workspace, **arguments)
        else:
            result = await asyncio.to_thread(self.function, workspace, **arguments)
        try:
            return _adapter(self.hints["return"]).validate_python(result)
        except ValidationError as error:
            raise ToolError(f"{self.name} returned the wrong type: {problems(error)}.") from error


def tool(function: Callable[..., Any]) -> Tool:
    """A tool that agents may hold and workflows may run. The model reads its docstring and its signature."""
    return Tool(function, for_agents=True)


def tool_of(agent: str) -> Callable[[Callable[..., Any]], Tool]:
    """A tool that only the named agent may hold."""
    return lambda function: Tool(function, for_agents=True, only_for=agent)


def step(function: Callable[..., Any]) -> Tool:
    """A tool for workflow steps alone. Its parameters are named after the steps whose results it takes."""
    return Tool(function, for_agents=False)
