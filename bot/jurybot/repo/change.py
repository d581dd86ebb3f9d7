"""A diff as typed files, hunks and lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal


@dataclass(frozen=True, slots=True)
class Line:
    kind: Literal["+", "-", " "]
    old: int | None
    """Its number at base; None if it was added."""
    new: int | None
    """Its number at head; None if it was removed."""
    text: str
    """Without its line ending. A byte that is not UTF-8 reads as U+FFFD."""


@dataclass(frozen=True, slots=True)
class Hunk:
    """Changed lines with three lines of context, as GitHub shows them."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    lines: tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    """Its name at head, or the name that it had if it was deleted."""
    old_path: str
    status: Literal["added", "deleted", "modified", "renamed"]
    kind: Literal["text", "binary", "symlink", "submodule"]
    old_mode: str
    new_mode: str
    hunks: tuple[Hunk, ...]

    def changed_lines(self) -> Iterator[Line]:
        return (line for hunk in self.hunks for line in hunk.lines if line.kind != " ")

    @property
    def added(self) -> int:
        return sum(line.kind == "+" for line in self.changed_lines())

    @property
    def removed(self) -> int:
        return sum(line.kind == "-" for line in self.changed_lines())


@dataclass(frozen=True)
class Change:
    base: str
    """The merge base."""
    head: str
    files: tuple[FileChange, ...]
    title: str = ""
    description: str = ""
    uncommitted: bool = False
    """Whether it includes work on top of `head` that is not committed."""

    @cached_property
    def _by_name(self) -> dict[str, FileChange]:
        return {file.old_path: file for file in self.files} | {file.path: file for file in self.files}

    def file(self, path: str) -> FileChange | None:
        """The changed file with this name, new or old."""
        return self._by_name.get(path)

    def files_at(self, paths: Iterable[str]) -> list[FileChange]:
        return [file for path in paths if (file := self.file(path))]
