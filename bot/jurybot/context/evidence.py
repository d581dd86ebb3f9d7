"""Proposes code that helps to judge a focus, each proposal with a score and a reason."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from posixpath import dirname

from jurybot.context.focus import Focus, Name, Region, names_in, regions_of
from jurybot.context.index import Index, definition_odds
from jurybot.context.languages import family_of
from jurybot.context.page import Page
from jurybot.context.paths import is_prose, is_test, subject_of
from jurybot.context.symbols import Definition
from jurybot.repo.snapshot import Match

# What each kind of evidence is worth, before distance, doubt and commonness lower it.
ENCLOSING = 1.0
DEFINITION = 0.8
USE = 0.7
CALLER = 0.7
SAME_NAME = 0.35
TEST = 0.2
NEARBY = 0.2
LEAST = 0.04

MAX_FOCUSES = 40
MAX_NAMES = 80
_FILES_PER_DEFINITION = 3
_USES_PER_NAME = 12
_STEP = 8
_LONGEST_DEFINITION = 120
_NOT_CODE = re.compile(r"\s*(?:#|//|/?\*|import\b|from\s+\S+\s+import\b|(?:pub\s+)?use\s|using\s|package\s)")


@dataclass(frozen=True, slots=True)
class Proposal:
    score: float
    path: str
    start: int
    end: int
    why: str
    use: int = 0
    """The line of a use, whose function is looked up only if the proposal is taken."""


def add_evidence(page: Page, focuses: Sequence[Focus], head: Index, base: Index) -> None:
    """Fills the page's room with the best proposals."""
    focuses = sorted(focuses, key=lambda focus: (-focus.weight, -len(focus.anchors)))[:MAX_FOCUSES]
    finders = [_Finder(focus, page, head, base) for focus in focuses]
    proposals = [proposal for finder in finders for proposal in finder.surroundings()]
    wanted = [(weight, name, finder) for finder in finders for name, weight in finder.wanted().items()]
    # Among equals, a longer name is likelier to be rare.
    wanted.sort(key=lambda want: (-want[0], -len(want[1])))
    searched = set(list(dict.fromkeys(name for _, name, _ in wanted))[:MAX_NAMES])
    for family in dict.fromkeys(finder.family for finder in finders if finder.family):
        asked = [(name, finder) for _, name, finder in wanted if finder.family == family and name in searched]
        mentions = head.mentions({name for name, _ in asked}, family)
        proposals += [proposal for name, finder in asked for proposal in finder.about(name, mentions[name])]
    for proposal in _ranked(proposals):
        if page.room < 100:
            break
        _take(page, proposal, head)


def _ranked(proposals: list[Proposal]) -> list[Proposal]:
    """A line that is proposed for several names is worth more than for the best of them."""
    same: dict[tuple[str, int, int], list[Proposal]] = defaultdict(list)
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        same[proposal.path, *((proposal.use, 0) if proposal.use else (proposal.start, proposal.end))].append(proposal)
    scores = {group[0]: sum(each.score / 2**rank for rank, each in enumerate(group[:4])) for group in same.values()}
    return sorted((proposal for proposal in scores if scores[proposal] >= LEAST), key=lambda each: -scores[each])


def _take(page: Page, proposal: Proposal, head: Index) -> None:
    start, end, why = proposal.start, proposal.end, proposal.why
    if proposal.use and page.room > 400 and (symbols := head.symbols(proposal.path)):
        if proposal.use not in symbols.identifiers or proposal.use in symbols.import_lines:
            return
        if function := symbols.function_at(proposal.use):
            whole = function.end - function.start < end - start + _STEP // 2
            start = function.start if whole else max(start, function.start)
            end = function.end if whole else min(end, function.end)
            why += f", in {function.name}" if start > function.line else ""
    elif proposal.use:
        return
    page.add(proposal.path, start, end, why)


class _Finder:
    """Proposals for the focus in one file."""

    def __init__(self, focus: Focus, page: Page, head: Index, base: Index) -> None:
        self.focus, self.page, self.head = focus, page, head
        self.path = focus.path
        self.family = family_of(focus.path)
        self.symbols = head.symbols(focus.path)
        self.regions = regions_of(focus, self.symbols) if self.symbols else {}
        self.names = names_in(focus, head, base)
        self.changed = {region.definition.name: region.definition for region in self.regions if region.definition}
        self._words = set(re.findall(r"\w+", "\n".join(head.lines(self.path)).lower())) if self.symbols else set()
        self._closeness = cache(self._closeness_of)

    def wanted(self) -> dict[str, float]:
        weights = {text: name.weight for text, name in self.names.items() if not name.local}
        weights |= dict.fromkeys(map(_called_as, self.changed.values()), 1.1)
        return {text: weight * self.focus.weight for text, weight in weights.items()}

    def surroundings(self) -> Iterator[Proposal]:
        for region, anchors in self.regions.items():
            yield from self._enclosing(region, anchors)
        inside = {line for anchors in self.regions.values() for line in anchors}
        worth = NEARBY if self.symbols or is_prose(self.path) else 3 * NEARBY
        for line in sorted(self.focus.anchors - inside - (self.symbols.import_lines if self.symbols else set())):
            if not (self.page.shows(self.path, line - 6) and self.page.shows(self.path, line + 6)):
                yield Proposal(worth * self.focus.weight, self.path, line - 12, line + 12, "nearby lines")

    def _enclosing(self, region: Region, anchors: list[int]) -> Iterator[Proposal]:
        definition = region.definition
        why = f"enclosing {definition.kind} {definition.name}" if definition else "enclosing block"
        worth = self.focus.weight * (ENCLOSING if not definition or definition.kind == "function" else NEARBY)
        yield Proposal(1.1 * worth, self.path, region.start, definition.line if definition else region.start, why)
        for start in range(region.start, region.end + 1, _STEP):
            end = min(start + _STEP - 1, region.end)
            distance = min(max(start - line, line - end, 0) for line in anchors)
            yield Proposal(worth / (1 + distance / 25), self.path, start, end, why)
        # In a long function, the far lines that matter are those that share a variable with the change.
        lines = self.head.lines(self.path)[region.start - 1 : region.end]
        words = [set(re.findall(r"\w+", line)) for line in lines]
        counts = Counter(word for line in words for word in line)
        for number, line in enumerate(words, region.start):
            for text in sorted(line & self.names.keys()):
                if self.names[text].local and not self.page.shows(self.path, number):
                    score = worth * USE * self.names[text].weight * _rarity(counts[text])
                    yield Proposal(score, self.path, max(number - 1, region.start), min(number + 2, region.end), why)

    def about(self, text: str, mentions: list[Match]) -> Iterator[Proposal]:
        name = self.names.get(text)
        changed = next((each for each in self.changed.values() if _called_as(each) == text), None)
        code = [match for match in mentions if not _NOT_CODE.match(match.text) or "define" in match.text]
        definitions = self._definitions(text, name, code)
        defined_at = {(definition.path, definition.line) for definition, _ in definitions}
        for definition, odds in definitions:
            if changed and definition != changed and definition.kind == changed.kind == "function":
                yield from self._body(definition, SAME_NAME * odds, f"another definition of {text}")
            elif name and definition != changed:
                yield from self._body(definition, DEFINITION * name.weight * odds, f"defines {text}")
        uses = [match for match in code if (match.path, match.line) not in defined_at]
        if changed and changed.kind == "function":
            yield from self._uses(uses, CALLER, f"calls {text}", 5)
        elif changed or name:
            # What the repository does not define is a library's, and its other uses say less.
            worth = USE * (name.weight if name else NEARBY) * (1 if definitions else 0.5)
            yield from self._uses(uses, worth, f"uses {text}", 2)

    def _definitions(self, text: str, name: Name | None, mentions: list[Match]) -> list[tuple[Definition, float]]:
        """The likeliest definitions, each with the odds that it is the one meant."""
        qualifiers = {word.lower() for word in name.qualifiers} if name else set()
        files: dict[str, float] = {}
        for match in sorted(mentions, key=lambda match: -self._closeness(match.path))[:1500]:
            if odds := definition_odds(text, match.text):
                named = 2 if subject_of(match.path) in qualifiers else 1
                files[match.path] = max(files.get(match.path, 0), odds * named * self._closeness(match.path))
        likeliest = sorted(files, key=lambda path: -files[path])[:_FILES_PER_DEFINITION]
        found = []
        for symbols in filter(None, map(self.head.symbols, likeliest)):
            seen = set()
            for definition in symbols.named(text):
                repeated = definition.kind == "value" and definition.parent in seen
                if not repeated and (symbols.path == self.path or not definition.local):
                    seen.add(definition.parent)
                    named = 2 if definition.parent and definition.parent.lower() in qualifiers else 1
                    found.append((definition, (named * self._closeness(symbols.path)) ** 2))
        total = sum(odds for _, odds in found) + 0.02 * max(len(files) - len(likeliest), 0)
        return [(definition, (odds / total) ** 0.5) for definition, odds in found]

    def _body(self, definition: Definition, worth: float, why: str) -> Iterator[Proposal]:
        last = min(definition.end, definition.start + _LONGEST_DEFINITION)
        half_life = 30 if definition.kind == "function" else 6
        for start in range(definition.start, last + 1, _STEP):
            score = self.focus.weight * worth / (1 + (start - definition.start) / half_life)
            yield Proposal(score, definition.path, start, min(start + _STEP - 1, last), why)

    def _uses(self, uses: list[Match], worth: float, why: str, reach: int) -> Iterator[Proposal]:
        """Rarest first. A name that is common in the repository can still be rare in this file."""
        unseen = [match for match in uses if not self.page.shows(match.path, match.line)]
        unseen.sort(key=lambda match: (-self._closeness(match.path), self._distance(match)))
        tests = [match for match in unseen if match.path != self.path and is_test(match.path)]
        others = [match for match in unseen if match.path == self.path or not is_test(match.path)]
        here = sum(match.path == self.path for match in others)
        for match in others[:_USES_PER_NAME]:
            rarity = _rarity(here if match.path == self.path else len(others))
            score = self.focus.weight * worth * rarity * self._closeness(match.path) ** 0.5
            yield Proposal(score, match.path, match.line - reach, match.line + reach, why, match.line)
        for match in tests[:2]:
            score = self.focus.weight * worth * TEST * _rarity(len(others) + 1)
            yield Proposal(score, match.path, match.line - reach, match.line + reach, f"test that {why}", match.line)

    def _distance(self, match: Match) -> int:
        return min((abs(match.line - line) for line in self.focus.anchors), default=0) if match.path == self.path else 0

    def _closeness_of(self, path: str) -> float:
        """How likely another file is to mean the same thing by a name."""
        if path == self.path:
            return 1.0
        same_folder = dirname(path) == dirname(self.path)
        named = subject_of(path) in self._words or (is_test(path) and subject_of(path) == subject_of(self.path))
        return (0.3 + 0.2 * same_folder + 0.2 * named) * (0.3 if is_test(path) and not is_test(self.path) else 1)


def _called_as(definition: Definition) -> str:
    constructor = definition.name in ("__init__", "constructor", "initialize", "__construct", "new")
    return definition.parent if constructor and definition.parent else definition.name


def _rarity(count: int) -> float:
    return float(max(count / 2, 1) ** -0.5)
