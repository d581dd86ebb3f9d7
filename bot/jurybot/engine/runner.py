"""Starts each step when its needs are met, side by side."""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from jurybot.crew.catalogue import Agent, Profile
from jurybot.crew.loop import Job
from jurybot.engine.handoff import Handoff, as_text, hand_off, read_result
from jurybot.engine.run import Run
from jurybot.engine.workflow import Step, Workflow, item_parameter, parameter_name
from jurybot.errors import InputError, JurybotError

MAX_ITEMS = 5_000
CHANGE_TOKENS = 24_000

V = TypeVar("V")


class StepError(JurybotError):
    """A step that is not optional failed."""

    def __init__(self, step: str, cause: JurybotError) -> None:
        super().__init__(f"The step `{step}` failed: {cause}")
        self.step = step
        self.cause = cause


async def run_steps(workflow: Workflow, run: Run) -> Any:
    """Returns the last step's result. Every result is in the run's store, even after a `StepError`."""
    tasks: dict[str, asyncio.Task[None]] = {}

    async def when_ready(step: Step) -> None:
        for need in step.waits_for:
            await tasks[need]
        await _run_step(step, run)

    for step in workflow.steps:
        tasks[step.id] = asyncio.create_task(when_ready(step))
    await _all(tasks.values())
    return run.journal.results[workflow.steps[-1].id]


async def _all(work: Iterable[Awaitable[V]]) -> list[V]:
    """Lets everything finish before raising the first failure, so that no paid work is lost or left running."""
    results = []
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


async def _run_step(step: Step, run: Run) -> None:
    start = time.monotonic()
    run = replace(run.sparing(step.time, step.hold), step=step.id, needs=tuple(step.needs), model=step.model)
    run.journal.emit("step_start", step=step.id)
    error = None
    try:
        if step.for_each:
            items = run.journal.results[step.for_each] or []
            if not isinstance(items, list) or len(items) > MAX_ITEMS:
                raise InputError(
                    f"`{step.id}` runs for each of `{step.for_each}`, which is no list of at most {MAX_ITEMS:,}."
                )
            result = await _all(_attempt(step, run, [item]) for item in items)
        else:
            result = await _attempt(step, run, [])
        await asyncio.to_thread(run.journal.store, step.id, result)
    except JurybotError as failure:
        error = str(failure)
        if isinstance(failure, InputError):
            raise
        raise StepError(step.id, failure) from failure
    finally:
        run.journal.emit("step_end", step=step.id, seconds=round(time.monotonic() - start, 3), error=error)


async def _attempt(step: Step, run: Run, item: list[object], *, retried: bool = False) -> Any:
    try:
        return await (_call_tool(step, run, item) if step.tool or step.task else _prompt_agent(step, run, item))
    except InputError:
        raise
    except JurybotError as error:
        if step.retry_on_failure and not retried:
            run.crew.gateway.forgive(_agent(step, run).name if step.agent else "")
            return await _attempt(step, run, item, retried=True)
        if not step.optional:
            raise
        what, why = getattr(error, "what", step.id), getattr(error, "why", str(error))
        run.degrade(what, why, f"the step `{step.id}` has no result")
        return None


def _agent(step: Step, run: Run) -> Agent:
    assert step.agent
    agent = run.crew.catalogue.find(step.agent) or Agent(step.agent, Profile(), "")
    return agent if step.tools is None else agent.with_tools(step.tools)


async def _call_tool(step: Step, run: Run, item: list[object]) -> Any:
    tool = run.crew.tools[step.tool or step.task or ""]
    results = {parameter_name(need): run.journal.results[need] for need in step.needs}
    arguments = {name: result for name, result in results.items() if name in tool.parameters} | step.arguments
    if item:
        arguments[item_parameter(tool)] = item[0]
    tool.check(arguments)
    if step.task:
        arguments["agent"] = _agent(step, run)
    return await tool.call(run, arguments)


async def _prompt_agent(step: Step, run: Run, item: list[object]) -> str:
    agent = _agent(step, run)
    can_read = (
        bool(agent.profile.tools) and run.crew.gateway.endpoints[run.crew.model(agent, step.model).provider].tools
    )
    given = {need: run.journal.results[need] for need in step.needs if run.journal.results[need] is not None}
    handoffs = await _all(hand_off(run, key, result, can_read=can_read) for key, result in given.items())
    if any(handoff.summarised for handoff in handoffs):
        agent = agent.with_tools([*agent.profile.tools, read_result.name])
    handoffs += [Handoff("your item", as_text(value)) for value in item]
    change = "" if step.waits_for else await asyncio.to_thread(run.change_text, CHANGE_TOKENS)
    task = run.prompt("step", prompt=step.prompt, inputs=run.inputs, handoffs=handoffs, change=change)
    return (await run.ask(agent, Job(step.id, task, str))).value
