"""The lines that evidence is wanted for, and the names on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from jurybot.context.index import Index
from jurybot.context.page import Piece
from jurybot.context.symbols import Definition, Symbols, name_of, role_of

_KEPT_WEIGHT = 0.6
_NEARBY_WEIGHT = 0.3
_NEARBY_LINES = 3
_LARGEST_CLOSURE = 80
_NO_MEANING = frozenset({"self", "this", "cls", "super", "Self", "new", "err", "ctx", "require", "exports", "module"})


@dataclass
class Focus:
    path: str
    old_path: str
    weight: float = 1.0
    head: set[int] = field(default_factory=set)
    base: set[int] = field(default_factory=set)
    anchors: set[int] = field(default_factory=set)
    """Head lines, and the places at head where lines were removed."""


@dataclass(frozen=True, slots=True)
class Region:
    """The function, or other unit of code, around some lines of the focus."""

    start: int
    end: int
    definition: Definition | None


@dataclass(slots=True)
class Name:
    weight: float
    local: bool
    """A variable or parameter of the function that the focus is in."""
    qualifiers: set[str]
    """What stands before it, as `cart` in `cart.total`."""


def focus_on(pieces: Sequence[Piece]) -> list[Focus]:
    found: dict[str, Focus] = {}
    for piece in pieces:
        focus = found.setdefault(piece.file.path, Focus(piece.file.path, piece.file.old_path))
        position = piece.start
        for line in piece.lines:
            if line.kind != " " and line.text.strip():
                focus.anchors.add(position)
                (focus.head if line.new else focus.base).add(line.new or line.old or 0)
            position += line.new is not None
    return list(found.values())


def regions_of(focus: Focus, symbols: Symbols) -> dict[Region, list[int]]:
    """The anchors by their region. Those between definitions have none."""
    regions: dict[Region, list[int]] = {}
    for line in sorted(focus.anchors):
        region = _region_at(symbols, line)
        # Lines removed just above a definition were not part of it.
        if region and (line in focus.head or line > region.start):
            regions.setdefault(region, []).append(line)
    return regions


def _region_at(symbols: Symbols, line: int) -> Region | None:
    if function := symbols.function_at(line):
        return Region(function.start, function.end, function)
    closures = [(start, end) for start, end in symbols.closures if start <= line <= end]
    if closures:
        return Region(*next((span for span in closures if span[1] - span[0] < _LARGEST_CLOSURE), closures[-1]), None)
    around = symbols.around(line)
    return Region(around[-1].start, around[-1].end, around[-1]) if around else None


def names_in(focus: Focus, head: Index, base: Index) -> dict[str, Name]:
    """A name weighs most if the change brought or took it, less if it stayed, and least if it is only nearby."""
    now = head.symbols(focus.path)
    added = _names(now, focus.head, 1.0)
    removed = _names(base.symbols(focus.old_path), focus.base, 1.0) if focus.base else {}
    nearby = {line + step for line in focus.anchors for step in range(-_NEARBY_LINES, _NEARBY_LINES + 1)}
    names = _names(now, nearby - focus.head, _NEARBY_WEIGHT) | removed | added
    for name in added.keys() & removed.keys():
        names[name].weight = _KEPT_WEIGHT
    return names


def _names(symbols: Symbols | None, lines: Iterable[int], weight: float) -> dict[str, Name]:
    if symbols is None:
        return {}
    names: dict[str, Name] = {}
    bound: dict[Region | None, set[str]] = {None: set()}
    for line in sorted(set(lines) & symbols.identifiers.keys() - symbols.import_lines):
        region = _region_at(symbols, line)
        if region and region not in bound:
            bound[region] = _bound_in(symbols, region)
        previous = ""
        for node in symbols.identifiers[line]:
            text = name_of(node)
            if len(text) > 1 and text not in _NO_MEANING:
                member = role_of(node) == "member" or node.text().startswith("@")
                name = names.setdefault(text, Name(weight, True, set()))
                name.local &= not member and text in bound[region]
                name.qualifiers.add(previous if member else "")
            previous = text
    return names


def _bound_in(symbols: Symbols, region: Region) -> set[str]:
    if region.definition and region.definition.kind != "function":
        return set()
    nodes = (node for line in range(region.start, region.end + 1) for node in symbols.identifiers.get(line, ()))
    bound = {node.text() for node in nodes if role_of(node) == "binding"}
    return bound - {definition.name for definition in symbols.definitions if not definition.local}
