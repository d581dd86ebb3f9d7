"""What earlier reviews left on a pull request, as far as it can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass

from jurybot.findings.memory import Memory
from jurybot.github.client import Hub
from jurybot.github.history import Comment, History, read_history, revisions
from jurybot.github.state import State, UnusableStateError, highest_id, marker, only_ticked, read_state, ticked_ids
from jurybot.github.threads import Posted, posted_findings, with_resolutions, with_threads


@dataclass(frozen=True)
class Saved:
    history: History
    state: State
    """Its memory includes what the threads add: findings that it lacked, and waivers."""
    posted: dict[str, Posted]
    ticked: frozenset[str]
    problem: str
    """Why the summary's state was not used, if there is a summary and it was not."""


def read_saved(hub: Hub, number: int, instance: str, may_waive: Callable[[str], bool]) -> Saved:
    history = read_history(hub, number)
    summary = history.own(marker(instance))
    state, problem = State(partial=True), ""
    if summary:
        try:
            state = _trusted_state(hub, number, summary, history.viewer)
        except UnusableStateError as error:
            state, problem = State(memory=Memory(next_id=highest_id(summary.body) + 1), partial=True), str(error)
    posted = posted_findings(history, instance)
    memory = with_threads(state.memory, posted, rebuild=state.partial)
    memory = with_resolutions(memory, posted, may_waive)
    ticked = ticked_ids(summary.body if summary else "")
    return Saved(history, state.model_copy(update={"memory": memory}), posted, ticked, problem)


def _trusted_state(hub: Hub, number: int, summary: Comment, viewer: str) -> State:
    state = read_state(summary.body, number)
    if summary.editor not in ("", viewer) and not only_ticked(summary.body, viewer, revisions(hub, summary)):
        raise UnusableStateError("was edited")
    return state
