"""Cuts a file into paragraphs, the units in which related code is scored and shown."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, pairwise, takewhile

from jurybot.code.codebase import Codebase
from jurybot.code.comments import code_of, is_comment, is_import
from jurybot.code.extract import Definition
from jurybot.code.syntax import kinds

_LINES = range(8, 17)
_SHORT = 20
"""A function of no more lines is one paragraph, so it is shown whole or not at all."""
_SHORT_COMMENT = 4
_STEM_LETTERS = 6

_NAME = re.compile(r"[^\W\d]\w+")
_STEM = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
KEYWORDS = kinds(
    "and as async await break case class const continue def do elif else elsif end false False final fn for func "
    "function if in is let mut new nil None not null of or private protected pub public raise return self static this "
    "throw true True try unless var void while"
)
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct", "new")


@dataclass(eq=False, slots=True)
class Paragraph:
    path: str
    start: int
    end: int
    function: Definition | None
    names: int
    """How many different names its code has."""
    stems: frozenset[str]
    code: float
    """The share of its lines that are not blank, comments, docstrings or imports."""


class SplitFile:
    """A file's paragraphs, and where it defines and uses each name. A file that cannot be parsed has no names."""

    def __init__(self, code: Codebase, path: str) -> None:
        self.path, self.lines = path, code.lines(path)
        parsed = code.file(path)
        self.parsed = parsed is not None
        self.definitions = parsed.definitions if parsed else ()
        self.defining: dict[str, list[Definition]] = defaultdict(list)
        for definition in self.definitions:
            self.defining[called_as(definition)].append(definition)
        functions = (each for each in self.definitions if each.kind == "function")
        self.function_at = {line: each for each in functions for line in range(each.start, each.end + 1)}.get
        self._code = ["" if is_import(path, line) else line for line in code_of(path, self.lines)] if parsed else []
        self._starts = self._cut()
        self.paragraphs: list[Paragraph] = []
        self.using: dict[str, list[Paragraph]] = defaultdict(list)
        for start, stop in pairwise([*self._starts, len(self.lines) + 1]):
            lines = self.lines[start - 1 : stop - 1] if parsed else []
            statements = self.code_in(start, stop - 1)
            names = names_in(statements)
            share = len(statements) / len(lines) if lines else 1
            function = self.function_at(start) or self.function_at(stop - 1)
            self.paragraphs.append(Paragraph(path, start, stop - 1, function, len(names), stems_in(lines), share))
            for name in names:
                self.using[name].append(self.paragraphs[-1])

    def between(self, start: int, end: int) -> list[Paragraph]:
        return self.paragraphs[max(bisect_right(self._starts, start) - 1, 0) : bisect_right(self._starts, end)]

    def code_in(self, start: int, end: int) -> list[str]:
        """The lines of code in a range, without imports."""
        return [line for line in self._code[start - 1 : end] if line]

    def _cut(self) -> list[int]:
        """The first line of each paragraph. One ends with a function or a type, or else at a blank line."""
        edges, unbroken = set[int](), set[int]()
        for each in (each for each in self.definitions if each.kind != "value"):
            top = self._top(each)
            edges |= {top, each.end + 1}
            if each.kind == "function" and each.end - each.start < _SHORT:
                unbroken.update(range(top + 1, each.end + 1))
        starts = [1]
        for number, above in enumerate(self.lines[:-1], 2):
            length = number - starts[-1]
            ends = length >= _LINES[-1] or number in edges or (length in _LINES and not above.strip())
            if ends and number not in unbroken:
                starts.append(number)
        return starts

    def _top(self, definition: Definition) -> int:
        """Its first line, or that of a short comment above it."""
        above = self.lines[max(definition.start - _SHORT_COMMENT - 2, 0) : definition.start - 1]
        comment = len(list(takewhile(partial(is_comment, self.path), reversed(above))))
        return definition.start - (comment if comment <= _SHORT_COMMENT else 0)


def called_as(definition: Definition) -> str:
    """The name by which other code uses it: for a constructor, that of its type."""
    return definition.parent if definition.name in _CONSTRUCTORS and definition.parent else definition.word


def names_in(lines: Iterable[str]) -> set[str]:
    return set(_NAME.findall("\n".join(lines))) - KEYWORDS


def stems_in(lines: Iterable[str]) -> frozenset[str]:
    """How the words within names begin: `parse` and `header` for both `parseHeaders` and `PARSE_HEADER`."""
    return frozenset(chain.from_iterable(map(_stems_of, names_in(lines))))


@lru_cache(maxsize=2**14)
def _stems_of(name: str) -> list[str]:
    return [word.lower().rstrip("s")[:_STEM_LETTERS] for word in _STEM.findall(name)]
