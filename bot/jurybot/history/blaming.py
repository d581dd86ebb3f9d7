"""The SZZ method: the commit that wrote the lines that a fix changed is the one that brought the bug in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from jurybot.code.comments import comment_lines
from jurybot.history import messages
from jurybot.history.lines import Edit, edits, essence, is_product_source
from jurybot.repo.change import FileChange
from jurybot.repo.log import Blamed, Commit, Log, blame, past_edits
from jurybot.repo.snapshot import Snapshot
from jurybot.repo.source import read_diff

MAX_FIX_FILES = 8
MAX_FIX_LINES = 300
MAX_REFORMATS = 3
"""How many reformattings in a row are looked through."""
RECENT_EDITS = 20
RECENT_TIME = timedelta(days=365)
DISTINCT_CHARS = 16
"""A shorter line says too little to be the same line as one that was removed."""


class UnsureError(Exception):
    """A fix cannot be traced. The message says why."""


@dataclass(frozen=True)
class Suspects:
    """How many lines each commit wrote."""

    changed: Counter[str]
    """Of those that the fix changed, moved or removed. Removing a line that the fix put back counts too."""
    around: Counter[str]
    """Of the unchanged lines in its hunks."""


def suspects(log: Log, fix: Commit, files: Sequence[FileChange]) -> Suspects:
    product = [file for file in files if is_product_source(file.old_path) and file.status != "added" and file.hunks]
    if not product:
        raise UnsureError("it changes no existing source file, apart from tests and docs")
    if len(product) > MAX_FIX_FILES or sum(file.added + file.removed for file in product) > MAX_FIX_LINES:
        raise UnsureError("it changes too much to tell which lines held the bug")
    by_path = {file.old_path: _real_edits(log, fix, file) for file in product}
    every = [edit for found in by_path.values() for edit in found]
    if not every:
        raise UnsureError("it only formats or comments on code")
    before = {essence(edit.path, line.text) for edit in every for line in edit.removed}
    changed, around = Counter[str](), Counter[str]()
    for path, found in by_path.items():
        lines = {line.old: line for edit in found for line in edit.hunk.lines if line.old and _has_words(line.text)}
        gone = {number for number, line in lines.items() if line.kind == "-"}
        for each in _authors(log, fix.parents[0], path, lines, gone):
            (changed if each.line in gone else around)[each.commit] += 1
        new = {essence(edit.path, line.text) for edit in found for line in edit.added} - before
        changed.update(_removers(log, fix, path, {code for code in new if len(code) >= DISTINCT_CHARS}))
    return Suspects(changed, around)


def _removers(log: Log, fix: Commit, path: str, codes: set[str]) -> Iterator[str]:
    """For each of these lines that the file once had and now lacks, the commit that took it out."""
    commit, since = fix.parents[0], date.fromisoformat(fix.date) - RECENT_TIME
    for id, removed, added in past_edits(log.git, commit, path, RECENT_EDITS, since) if codes else ():
        if taken := codes & {essence(path, line) for line in removed}:
            codes = codes - {essence(path, line) for line in _text(log, commit, path).split("\n")}
            rewritten = essence(path, *added)
            lost = {code for code in codes & taken if code not in rewritten}
            codes = codes - lost
            yield from [id] * len(lost)


def _text(log: Log, commit: str, path: str) -> str:
    return log.git.run("cat-file", "blob", f"{commit}:{path}").decode(errors="replace")


def _has_words(line: str) -> bool:
    return any(map(str.isalnum, line)) and line.strip() != "end"


def _real_edits(log: Log, fix: Commit, file: FileChange) -> list[Edit]:
    before = comment_lines(_text(log, fix.parents[0], file.old_path))
    after = set() if file.status == "deleted" else comment_lines(_text(log, fix.id, file.path))
    return [edit for edit in edits(file, before, after) if not edit.is_cosmetic()]


def _authors(log: Log, commit: str, path: str, wanted: Iterable[int], gone: set[int]) -> list[Blamed]:
    """Reading a commit is slow. One that wrote no line that is `gone` is read only if it says that it reformats."""
    lines = sorted(wanted)
    found = blame(log.git, commit, path, lines) if lines else []
    ignored: set[str] = set()
    for _ in range(MAX_REFORMATS):
        commits = {each.commit for each in found if each.line in gone or messages.is_about_style(log[each.commit])}
        commits -= ignored
        cosmetic = {id for id in commits if _only_formats(log, log[id], [each for each in found if each.commit == id])}
        if not cosmetic:
            break
        ignored |= cosmetic
        found = blame(log.git, commit, path, lines, ignored)
    return [each for each in found if each.commit not in ignored]


def _only_formats(log: Log, commit: Commit, blamed: Sequence[Blamed]) -> bool:
    """Whether the commit left these lines meaning what they meant before."""
    if not commit.parents:
        return False
    before, after = Snapshot(log.git, commit.parents[0]), Snapshot(log.git, commit.id)
    cosmetic = {
        (file.path, line.new)
        for file in read_diff(before, after, *{each.path_then for each in blamed})
        for edit in edits(file)
        if edit.is_cosmetic(brackets_too=messages.is_about_style(commit))
        for line in edit.added
    }
    return all((each.path_then, each.line_then) in cosmetic for each in blamed)
