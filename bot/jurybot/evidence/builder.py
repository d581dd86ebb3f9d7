"""Builds the text that finders and judges read."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate

from jurybot.code.codebase import Codebase
from jurybot.evidence.packing import in_reading_order, pack, pieces_of
from jurybot.evidence.page import LEGEND, Page, Piece, Shard, Span, outline
from jurybot.evidence.paragraphs import SplitFile
from jurybot.evidence.related import Focus, add_related
from jurybot.evidence.scope import is_hidden
from jurybot.evidence.tokens import BYTES_PER_TOKEN, size_of
from jurybot.findings.finding import Record, Side
from jurybot.repo.change import FileChange, Line
from jurybot.repo.source import Source

__all__ = ["ContextBuilder", "Place", "Shard", "Span"]

# Sizes are bytes.
LEAST_RELATED = 12_000
MOST_RELATED = 48_000
RELATED_PER_PLACE = 7_500
SHARE_OF_WHOLE_FILES = 0.5
MANY_FILES = 100
"""In a change of more files, their own code fills the room, and no other file is searched."""
SHARE_OF_TIME = 0.1
"""Of the time that a run has left, what one search for related code may take."""
_FILES_KEPT = 64
_LONGEST_OUTLINE = 3_000
_PLACE_MARGIN = 15
_LONGEST_PLACE = 60


class Place(Record):
    path: str
    start: int
    end: int
    side: Side = "RIGHT"
    """`LEFT` means base lines, at the old path."""


def related_allowance(diff: int, whole_files: int) -> int:
    """The bytes of related code for a change. With the hunks, that is at most half the size of large files."""
    return min(max(int(SHARE_OF_WHOLE_FILES * whole_files) - diff, LEAST_RELATED), MOST_RELATED)


class ContextBuilder:
    """Keeps parsed files and searches between calls. Threads may share one."""

    def __init__(self, source: Source, seconds_left: Callable[[], float] = lambda: math.inf) -> None:
        self._source, self._seconds_left = source, seconds_left
        self._head = Codebase(source.head, (file.path for file in source.change.files), brief=True)
        self._split = lru_cache(maxsize=_FILES_KEPT)(partial(SplitFile, self._head))
        self._outline = cache(self._outline_within)

    def outline(self, max_tokens: int) -> str:
        return self._outline(max_tokens * BYTES_PER_TOKEN)

    def shards(self, files: Sequence[FileChange], max_tokens: int = 24_000, *, related: bool = True) -> list[Shard]:
        """Every changed line of `files` is in exactly one shard, and no shard is over `max_tokens`.

        Related code follows the size of the change, not the room. It is left out without `related`, and cut short
        when time runs out.
        """
        stop_at = max(self._seconds_left(), 0) * (1 - SHARE_OF_TIME)

        def hurry() -> bool:
            return not stop_at or self._seconds_left() < stop_at

        limit = max_tokens * BYTES_PER_TOKEN
        preface = f"{self._outline(min(limit // 10, _LONGEST_OUTLINE))}\n{LEGEND}"
        room = limit - size_of(preface)
        files = [file for file in files if file.hunks and not is_hidden(self._source, file)]
        by_file = [list(pieces_of(file, room)) for file in in_reading_order(files)]
        diff = sum(piece.size for pieces in by_file for piece in pieces)
        sizes = self._source.head.files
        allowance = related_allowance(diff, sum(sizes[file.path].size for file in files if file.path in sizes))
        allowance *= related
        # Another shard costs another call by every finder, so evidence gives way first.
        fill = int(room * max(diff / max(diff + allowance / 3, 1), 0.75))
        other_files = len(self._source.change.files) <= MANY_FILES
        shards = []
        for pieces in pack(by_file, fill):
            page = Page(self._head.lines, preface, limit)
            for piece in pieces:
                if not page.add_piece(piece):
                    raise ValueError(f"{max_tokens} tokens cannot hold one line of {piece.file.path}")
            page.room = min(page.room, allowance * sum(piece.size for piece in pieces) // diff)
            add_related(page, _focuses(pieces), self._head, self._split, hurry, other_files)
            shards.append(page.shard())
        return shards

    def evidence_for(self, places: Sequence[Place], max_tokens: int) -> Shard:
        """Each place with its hunk, then the evidence for those lines alone."""
        page = Page(self._head.lines, LEGEND, max_tokens * BYTES_PER_TOKEN)
        located = [found for place in dict.fromkeys(places) if (found := self._locate(place))]
        share = page.room // max(len(located), 1)
        rows: dict[str, set[Line]] = {}
        for place, focus in located:
            if file := self._source.change.file(place.path):
                rows.setdefault(file.path, set()).update(_rows_near(file, place, focus, share * 2 // 3))
        for path, wanted in rows.items():
            file = self._source.change.file(path)
            for piece in pieces_of(file, page.room, wanted) if file else ():
                page.add_piece(piece)
        for place, focus in located:
            if place.side == "RIGHT":
                page.add_start(focus.path, place.start, place.end, "cited", share)
        page.room = min(page.room, RELATED_PER_PLACE * len(located))
        add_related(page, [focus for _, focus in located], self._head, self._split, lambda: False)
        return page.shard()

    def excerpt(self, spans: Sequence[Span], max_tokens: int) -> Shard:
        """Head lines that an agent asked for. Short spans go first, and long ones share what is left."""
        page = Page(self._head.lines, LEGEND, max_tokens * BYTES_PER_TOKEN)
        valid = [span for span in spans if max(span.start, 1) <= min(span.end, len(self._head.lines(span.path)))]
        for taken, span in enumerate(sorted(valid, key=lambda span: span.end - span.start)):
            page.add_start(span.path, span.start, span.end, span.why or "asked for", page.room // (len(valid) - taken))
        shard = page.shard()
        return shard if shard.spans else Shard(text="")

    def _outline_within(self, limit: int) -> str:
        files = self._source.change.files
        visible = [file for file in files if not is_hidden(self._source, file)]
        return outline(visible, len(files) - len(visible), limit)

    def _locate(self, place: Place) -> tuple[Place, Focus] | None:
        """The place within bounds, and its focus; None if it is hidden."""
        file = self._source.change.file(place.path)
        if self._source.head.is_hidden(place.path) or (file and is_hidden(self._source, file)):
            return None
        start = max(place.start, 1)
        lines = range(start, min(max(place.end, start), start + _LONGEST_PLACE) + 1)
        if file is None or place.side == "RIGHT":
            focus = Focus(file.path if file else place.path, set(lines))
        else:
            removed = [line.text for line in file.changed_lines() if line.old in lines]
            focus = Focus(file.path, {_at_head(file, start)}, removed)
        return Place(path=place.path, start=start, end=lines[-1], side=place.side if file else "RIGHT"), focus


def _focuses(pieces: Sequence[Piece]) -> list[Focus]:
    found: dict[str, Focus] = {}
    for piece in pieces:
        focus, position = found.setdefault(piece.file.path, Focus(piece.file.path)), piece.start
        for line in piece.lines:
            if line.kind != " " and line.text.strip():
                focus.lines.add(position)
            if line.kind == "-":
                focus.removed.append(line.text)
            position += line.new is not None
    return list(found.values())


def _at_head(file: FileChange, base_line: int) -> int:
    """The head line at which a base line is, or would be."""
    above = [(at, line) for hunk in file.hunks for at, line in hunk.placed() if line.old and line.old <= base_line]
    at, line = above[-1] if above else (0, None)
    return at + base_line - line.old if line and line.old else base_line


def _rows_near(file: FileChange, place: Place, focus: Focus, size: int) -> list[Line]:
    """The hunk lines at and around a place, nearest first, up to `size` bytes."""
    first, last = min(focus.lines), max(focus.lines)
    ranked = []
    for at, line in (entry for hunk in file.hunks for entry in hunk.placed()):
        number = line.old if place.side == "LEFT" else line.new
        gap = max(place.start - number, number - place.end, 0) if number else max(first - at, at - last, 0) + 1
        if gap <= _PLACE_MARGIN:
            ranked.append((gap, line))
    lines = [line for _, line in sorted(ranked, key=lambda entry: entry[0])]
    return lines[: bisect_right(list(accumulate(size_of(line.text) + 9 for line in lines)), size) or 1]
