"""Shows a run's events as they happen, on stderr."""

import contextlib
import sys
from collections.abc import Iterator
from functools import partial

from jurybot import escaping
from jurybot.cli.terminal import say
from jurybot.journal.events import Event, Listener, describe


@contextlib.contextmanager
def progress() -> Iterator[Listener]:
    """On a terminal, a spinner for each agent at work, gone at the end. Elsewhere, a line as each one ends."""
    if not sys.stderr.isatty():
        yield partial(_plain, set())
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    tasks: dict[int | None, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        whole = display.add_task("Jurybot", total=None)

        def listen(event: Event) -> None:
            if event.kind == "step_start":
                display.update(whole, description=f"Jurybot: {event.step}")
            elif event.kind == "agent_start":
                label = " ".join(escaping.terminal(f"{event.agent}: {event.name}").split())
                tasks[event.span] = display.add_task(f"  {label[:70]}", total=None)
            elif event.kind == "agent_end":
                display.remove_task(tasks.pop(event.span))
            elif event.kind == "warning":
                display.console.print(escaping.terminal(describe(event)), markup=False, highlight=False, style="yellow")

        yield listen


def _plain(failures: set[str], event: Event) -> None:
    """One cause of failure is told once, however many agents it stops."""
    if event.kind in ("agent_end", "warning") and event.error not in failures:
        failures.update(filter(None, [event.error]))
        say(describe(event))
