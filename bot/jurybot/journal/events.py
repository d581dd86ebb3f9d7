"""What happens in a run. Events feed the live progress, and are the lines of `trace.jsonl`."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel

Kind = Literal[
    "run_start", "run_end", "step_start", "step_end", "agent_start", "agent_end", "model_call", "tool_call", "warning"
]


class Event(BaseModel):
    version: Literal[1] = 1
    kind: Kind
    run: str
    at: float
    """Seconds since the run began."""
    step: str | None = None
    agent: str | None = None
    span: int | None = None
    """Which run of an agent this belongs to: one agent may work on several shards at once."""
    parent: int | None = None
    """The span that delegated to this one."""
    name: str | None = None
    """The workflow, the agent's task, the model or the tool; for a warning, its text."""
    provider: str | None = None
    arguments: dict[str, Any] | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    """Cached tokens included."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    """Absent from a model call that has no price."""
    error: str | None = None


Listener = Callable[[Event], None]


def describe(event: Event) -> str:
    """An agent's end, a call or a warning as one line of a log. It is not yet escaped."""
    name = " ".join((event.name or "").split())
    if event.kind == "warning":
        return name
    outcome = f"failed: {event.error}" if event.error else f"{event.seconds:.1f} s"
    tokens = f", {event.input_tokens:,} tokens in, {event.output_tokens:,} out" if event.input_tokens else ""
    return f"{event.agent}: {name[:80]} ({outcome}{tokens})"
