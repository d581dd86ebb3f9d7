"""Who reviews a change. A pure function of the change and the catalogue: no agent is named here."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from jurybot.code.comments import without_comment
from jurybot.code.paths import is_prose, is_source, is_test
from jurybot.config import path_spec
from jurybot.crew.catalogue import Agent, Signal, Trigger
from jurybot.findings.finding import Record
from jurybot.repo.change import FileChange

SMALL_LINES = 20
SMALL_FILES = 3
CROSS_MODULE_FOLDERS = 3
_MAX_LINE = 1_000

_LOGIC = re.compile(r"\b(?:if|elif|else|unless|for|while|switch|match|case|catch|except|return)\b")
_ASSERTION = re.compile(r"(?i)assert|expect\b|\brequire\.|\bshould\b|\bt\.(?:Error|Fatal)")
_SKIP = re.compile(r"(?i)\.(?:skip\w*|xfail|only)\b|\bx(?:it|describe)\b|@(?:Disabled|Ignore)\b|#\[ignore")


class Seat(Record):
    """One agent's part in a review."""

    agent: str
    joins: bool
    why: str
    paths: list[str] = []
    shift: int = 0
    core: bool = False
    """It joins every change of this kind, and not on a trigger."""
    covers: bool = False
    matched: list[str] = []
    """The files that its own triggers match."""
    leads: bool = False
    """The review rests on it, so it has the first claim on the budget."""

    @property
    def triggered(self) -> bool:
        return bool(self.matched)

    def without(self, why: str) -> "Seat":
        return self.model_copy(update={"joins": False, "why": why})

    def shifted(self, shift: int) -> "Seat":
        return self.model_copy(update={"shift": shift})


def route(files: Sequence[FileChange], title: str, agents: Iterable[Agent]) -> list[Seat]:
    """One seat for each agent that has a duty in reviews. `files` are the reviewable ones."""
    agents = [agent for agent in agents if agent.profile.duties]
    if not files:
        return [Seat(agent=agent.name, joins=False, why="nothing is reviewable") for agent in agents]
    paths = [file.path for file in files]
    if all(is_prose(file.path) and is_prose(file.old_path) for file in files):
        return [
            Seat(agent=a.name, joins=True, why="the change is prose only", paths=paths, core=True, covers=True)
            if "prose" in a.profile.joins
            else Seat(agent=a.name, joins=False, why="the change is prose only")
            for a in agents
        ]
    signals = _signals(files)
    hits = {agent.name: _hits(agent.profile.triggers, files, title, signals) for agent in agents}
    risk = ", ".join(hits[a.name][0] for a in agents if "code" in a.profile.joins and hits[a.name][1])
    small = len(files) <= SMALL_FILES and sum(file.added + file.removed for file in files) <= SMALL_LINES
    shift = -1 if small and not risk else 0
    core_why = (
        "a small change with nothing risky" if shift else f"code changed, touching {risk}" if risk else "code changed"
    )
    seats = []
    for agent in agents:
        why, touched = hits[agent.name]
        if "code" in agent.profile.joins:
            covers = agent.profile.covers
            seat = Seat(agent=agent.name, joins=True, why=core_why, paths=paths, shift=shift, core=True, covers=covers)
            if agent.profile.lower_unless_triggered and not touched:
                seat = seat.model_copy(update={"shift": -1, "why": "code changed, but none of its triggers matched"})
        else:
            why = f"the change touches {why}" if touched else "none of its triggers matched"
            seat = Seat(agent=agent.name, joins=bool(touched), why=why, paths=touched, shift=shift)
        seats.append(seat.model_copy(update={"matched": touched}))
    return seats


def _signals(files: Sequence[FileChange]) -> dict[Signal, set[str]]:
    tests = {file.path for file in files if is_test(file.path)}
    code = [file for file in files if is_source(file.path) and file.path not in tests]
    logic = {file.path for file in code if _changes_logic(file)}
    spread = len({PurePosixPath(file.path).parent for file in code}) >= CROSS_MODULE_FOLDERS
    moved = [file for file in code if PurePosixPath(file.old_path).parent != PurePosixPath(file.path).parent]
    return {
        "tests": tests,
        "untested-logic": set() if tests else logic,
        "weakened-tests": {file.path for file in files if file.path in tests and _is_weakened(file)},
        "only-tests": tests if len(tests) == len(files) else set(),
        "moved-code": {file.path for file in code} if spread and len(moved) > 1 else set(),
        "cross-module": {file.path for file in code} if spread else set(),
        "prose": {file.path for file in files if is_prose(file.path)},
    }


def _changes_logic(file: FileChange) -> bool:
    return any(_LOGIC.search(without_comment(file.path, line.text[:_MAX_LINE])) for line in file.changed_lines())


def _is_weakened(test: FileChange) -> bool:
    """It loses more assertions than it gains, or a test in it is newly skipped."""

    def gained(pattern: re.Pattern[str]) -> int:
        lines = (line for line in test.changed_lines() if pattern.search(line.text, 0, _MAX_LINE))
        return sum(1 if line.kind == "+" else -1 for line in lines)

    return test.status != "deleted" and (gained(_ASSERTION) < 0 or gained(_SKIP) > 0)


def _hits(
    triggers: Sequence[Trigger], files: Sequence[FileChange], title: str, signals: dict[Signal, set[str]]
) -> tuple[str, list[str]]:
    """The domains whose triggers matched, and the files that they matched."""
    domains: dict[str, None] = {}
    touched: set[str] = set()
    for trigger in triggers:
        spec = path_spec(trigger.paths)
        patterns = [re.compile(pattern) for pattern in trigger.patterns]
        searched = [f for f in files if not (trigger.code_only and (is_test(f.path) or is_prose(f.path)))]
        in_title = False
        if trigger.keywords:
            keywords = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, trigger.keywords))})(?!\w)", re.IGNORECASE)
            patterns.append(keywords)
            in_title = bool(keywords.search(title))
        matched = {path for signal in trigger.signals for path in signals[signal]} | {
            file.path
            for file in searched
            if any(map(spec.match_file, {file.path, file.old_path}))
            or any(p.search(line.text, 0, _MAX_LINE) for p in patterns for line in file.changed_lines())
        }
        if in_title and not matched:
            matched = {file.path for file in files}
        if matched:
            domains[trigger.domain or "its domain"] = None
            touched |= matched
    return ", ".join(domains), [file.path for file in files if file.path in touched]
