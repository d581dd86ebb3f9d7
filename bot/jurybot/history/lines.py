"""Which changed lines alter what a program does, as opposed to its layout, its comments or its tests."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import groupby

from jurybot.code.comments import is_import, without_comment
from jurybot.code.paths import is_product, is_source
from jurybot.repo.change import FileChange, Hunk, Line

_LAYOUT = re.compile(r"\s+|\\$|;\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Edit:
    """A run of changed lines, without its comments."""

    path: str
    removed: list[Line]
    added: list[Line]
    hunk: Hunk

    def is_cosmetic(self, *, brackets_too: bool = False) -> bool:
        before, after = (essence(self.path, *(line.text for line in side)) for side in (self.removed, self.added))
        loose = str.maketrans("", "", "(){}" if brackets_too else "")
        return before.translate(loose) == after.translate(loose)


def is_product_source(path: str) -> bool:
    return is_source(path) and is_product(path)


def essence(path: str, *lines: str) -> str:
    """The code, the same however it is wrapped, quoted or commented."""
    text = _LAYOUT.sub("", "\n".join(without_comment(path, line) for line in lines))
    return re.sub(r",(?=[)\]}]|$)", "", text).replace("'", '"')


def edits(file: FileChange, old_comments: Container[int] = (), new_comments: Container[int] = ()) -> Iterator[Edit]:
    def is_code(line: Line) -> bool:
        in_block = line.old in old_comments if line.old else line.new in new_comments
        return bool(without_comment(file.path, line.text)) and not (in_block or is_import(file.path, line.text))

    for hunk in file.hunks:
        for unchanged, lines in groupby(filter(is_code, hunk.lines), lambda line: line.kind == " "):
            if not unchanged:
                run = list(lines)
                yield Edit(file.path, [line for line in run if line.old], [line for line in run if line.new], hunk)
