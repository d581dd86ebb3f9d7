"""Tells comments and imports from the rest of the code, in lines that need not parse."""

import re
from collections.abc import Sequence
from functools import lru_cache

from jurybot.code.languages import family_of

# An unclosed string or comment runs to the end, so no text is read twice. After `&` or `<`, `'` starts a Rust lifetime.
_STRING = r""""(?:\\.|[^"\\])*+"?|(?<![&<])'(?:\\.|[^'\\])*+'?|`[^`]*+`?"""
_SLASHES = r"(?<!\S)//.*|(?<![^\s(,{])/\*.*?(?:\*/|$)|^\s*+\*(?:\s|/|$).*"
_HASH = re.compile(rf"({_STRING})|(?<!\S)#(?!\{{).*")
_C_STYLE = re.compile(rf"({_STRING})|{_SLASHES}")
_EITHER = re.compile(rf"({_STRING})|{_SLASHES}|(?<!\S)#(?![\w\[{{]).*")
_BY_FAMILY = {"python": _HASH, "ruby": _HASH, "php": _EITHER, None: _EITHER}

# Strings and `#` comments are matched only to be passed over, since they may hold a block's marks.
_BLOCK = re.compile(
    r"""^[ \t]*+(?P<comment>r?("{3}|'{3}).*?\2|/\*(?![^\n]*\*/).*?\*/)|^[ \t]*+/\*(?![^\n]*\*/).*"""
    r"""|("{3}|'{3}).*?\3|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?|#[^\n]*""",
    re.DOTALL | re.MULTILINE,
)
_IMPORT = re.compile(
    r"""\s*+(?:import\s+[^\s=]|from \S+ import\b|use [\w\\].*[;{]\s*$|using [\w.]+;|package [\w.]+;?\s*$"""
    r"""|require(?:_relative)? ["']|#include)"""
)
_GO_IMPORT = re.compile(r'\s*+"[\w./-]+"\s*$')


@lru_cache(maxsize=256)
def _comments_of(path: str) -> re.Pattern[str]:
    return _BY_FAMILY.get(family_of(path), _C_STYLE)


def without_comment(path: str, line: str) -> str:
    """The line's code, by its language's marks: `//` divides in Python, and `#size` is a name in JavaScript."""
    return _comments_of(path).sub(lambda found: found[1] or "", line).rstrip()


def is_comment(path: str, line: str) -> bool:
    return bool(line.strip()) and not without_comment(path, line)


def comment_lines(text: str) -> set[int]:
    """The lines of docstrings and block comments, which do not look like comments one by one."""
    lines: set[int] = set()
    line, position = 1, 0
    for block in _BLOCK.finditer(text):
        if block["comment"]:
            line, position = line + text.count("\n", position, block.start()), block.start()
            lines.update(range(line, line + block[0].count("\n") + 1))
    return lines


def code_of(path: str, lines: Sequence[str]) -> list[str]:
    """Each line without its comment. A line of a docstring is left empty."""
    blocks = comment_lines("\n".join(lines))
    return ["" if number in blocks else without_comment(path, line) for number, line in enumerate(lines, 1)]


def is_import(path: str, line: str) -> bool:
    return bool(_IMPORT.match(line) or (path.endswith(".go") and _GO_IMPORT.match(line)))
