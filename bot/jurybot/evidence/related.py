"""Chooses the code to show beside changed lines.

A paragraph scores for being near the change, for defining a name that the change uses, and for using such a name or the
changed function. The best paragraphs then pass on a part of their score in the same way. Those that share rare words
with the change count for more, and the highest are shown. The weights were fitted to `benchmarks/development.jsonl`.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from jurybot.code.codebase import Codebase
from jurybot.code.comments import code_of
from jurybot.code.extract import Definition
from jurybot.code.languages import family_of
from jurybot.code.paths import is_prose, is_test
from jurybot.code.resolver import Guesser
from jurybot.evidence.leads import Lead, Leads
from jurybot.evidence.page import Page
from jurybot.evidence.paragraphs import Paragraph, SplitFile, called_as, stems_in

# Scores, where the definition of a function that the change calls has 1.
SAME_FUNCTION = 0.8
NEARBY = 0.2
SAME_FILE = 0.02
LEAST_SCORE = 0.02

# What a score is multiplied by.
NEAR_THE_CHANGE = 0.35
OUTER = 0.1
"""For what holds the changed function."""
BESIDE_A_USE = 0.3
SECOND_STEP = 0.5
SECOND_CALLERS = 4
"""So that a chain of callers fades no faster than a chain of callees, though each link is shared among more uses."""
TEST = 0.1
IN_A_FUNCTION = 1.5
LIKENESS = 2.5
CHANGED_FILE = 1.3
"""Its kinship, where the closest other file has 1."""

# The number of lines from a centre at which a score is halved.
_FUNCTION_REACH = 25
_NEARBY_REACH = 8
_USE_REACH = 14

_TOP_OF_A_TYPE = 12
_AROUND_UNPARSED = 40
_COMMON = 150
"""A name with more uses than this says nothing about any of them."""
_MOST_FILES = 24
_MOST_LEADS = 150
_PASSING_ON = 60
# The room, in bytes, that is worth the time to search one more changed file, or other file.
_ROOM_PER_FOCUS = 3_000
_ROOM_PER_FILE = 500
_LEAST_ROOM = 600
_MISFITS = 20


@dataclass
class Focus:
    """The lines of one file that related code is wanted for."""

    path: str
    lines: set[int] = field(default_factory=set)
    """Head lines, and the places at head where lines were removed."""
    removed: list[str] = field(default_factory=list)


def add_related(
    page: Page,
    focuses: Sequence[Focus],
    code: Codebase,
    split: Callable[[str], SplitFile],
    hurry: Callable[[], bool],
    other_files: bool = True,
) -> None:
    """Fills the page's room. Once `hurry` is true, it looks no further."""
    if page.room < _LEAST_ROOM or hurry():
        return
    focuses = [focus for focus in focuses if focus.lines and code.lines(focus.path)]
    only_tests = all(is_test(focus.path) or is_prose(focus.path) for focus in focuses)
    # An edit depends on the code around it more than a file that is all new.
    focuses.sort(key=lambda f: (is_prose(f.path), is_test(f.path), len(f.lines) - len(code.lines(f.path))))
    search = _Search(code, split, hurry)
    for focus in focuses[: 1 + page.room // _ROOM_PER_FOCUS]:
        search.start_at(focus, TEST if is_prose(focus.path) or (is_test(focus.path) and not only_tests) else 1)
    if other_files:
        search.open_others(min(1 + page.room // _ROOM_PER_FILE, _MOST_FILES))
    search.follow_leads()
    misfits = 0
    for score, paragraph, why in search.ranked():
        if score < LEAST_SCORE or misfits == _MISFITS:
            break
        misfits += not page.add(paragraph.path, paragraph.start, paragraph.end, why)


class _Search:
    def __init__(self, code: Codebase, split: Callable[[str], SplitFile], hurry: Callable[[], bool]) -> None:
        self._split, self._hurry = split, hurry
        self._guesser = Guesser(code)
        self._files: dict[str, SplitFile] = {}
        self._kinship: dict[str, float] = {}
        """Of each file that is not changed, from 0 to 1."""
        self._leads = Leads()
        self._holders: set[Definition] = set()
        """The definitions that hold changed lines."""
        self._stems: dict[str, float] = defaultdict(float)
        self._certain: dict[tuple[str, str], Definition] = {}
        self._scores: dict[Paragraph, float] = defaultdict(float)
        self._reasons: dict[Paragraph, tuple[float, str]] = {}

    def start_at(self, focus: Focus, weight: float) -> None:
        """Scores the code around the change, and reads the names in and near it."""
        if self._hurry():
            return
        file, changed = self._files.setdefault(focus.path, self._split(focus.path)), sorted(focus.lines)
        for paragraph in file.paragraphs:
            distance = _distance(paragraph, changed)
            near = NEARBY / (1 + distance / _NEARBY_REACH)
            if file.parsed or distance <= _AROUND_UNPARSED:
                self._add(paragraph, weight * (near + SAME_FILE), "nearby lines" if near > SAME_FILE else "same file")
        if not file.parsed:
            return
        self._leads.read(file.path, code_of(file.path, focus.removed), weight)
        self._leads.read(file.path, (text for line in changed for text in file.code_in(line, line)), weight)
        texts = [*focus.removed, *(text for line in changed for text in file.lines[line - 1 : line])]
        for holder in file.definitions:
            if lines := changed[bisect_left(changed, holder.start) : bisect_right(changed, holder.end)]:
                self._start_in(holder, lines, weight)
                texts.append(called_as(holder))
        for stem in stems_in(texts):
            self._stems[stem] = max(self._stems[stem], weight)

    def _start_in(self, holder: Definition, changed: Sequence[int], weight: float) -> None:
        file = self._files[holder.path]
        self._holders.add(holder)
        if holder.kind == "type":
            self._leads.want_callers(holder, weight * (1 if holder.line in changed else OUTER))
            return
        weight *= 1 if any(file.function_at(line) in (holder, None) for line in changed) else OUTER
        self._leads.want_callers(holder, weight)
        for paragraph in file.between(holder.start, holder.end):
            distance = _distance(paragraph, changed)
            score = weight * SAME_FUNCTION / (1 + distance / _FUNCTION_REACH)
            self._add(paragraph, score, f"enclosing {holder.kind} {holder.name}")
            lines = file.code_in(max(paragraph.start, holder.start), min(paragraph.end, holder.end))
            self._leads.read(file.path, lines, weight * NEAR_THE_CHANGE / (1 + distance / _NEARBY_REACH))

    def open_others(self, count: int) -> None:
        """Opens the files that share most with the change, and those that certainly define what it uses."""
        if self._hurry():
            return
        kinship = self._guesser.kinship({key: lead.weight for key, lead in self._leads.items()})
        paths = heapq.nlargest(count, sorted(kinship.keys() - self._files.keys()), key=kinship.__getitem__)
        for (path, name), lead in heapq.nlargest(2 * count, self._leads.items(), key=lambda each: each[1].definition):
            if not self._hurry() and (found := self._guesser.imported_definition(path, name, lead.qualifiers)):
                self._certain[path, name] = found
                paths.append(found.path)
        best = max((kinship.get(path, 0) for path in paths if path not in self._files), default=0) or 1
        for path in paths:
            if path not in self._files and not self._hurry():
                self._files[path], self._kinship[path] = self._split(path), kinship.get(path, 0) / best

    def follow_leads(self) -> None:
        """Follows the names of the change, and then those of the best paragraphs that they lead to."""
        defining, using = self._follow(self._leads)
        reached = Counter[Paragraph]()
        for paragraph in (*defining, *using):
            if paragraph.function not in self._holders:
                reached[paragraph] = (defining[paragraph] + using[paragraph]) / (paragraph.names + 9) ** 0.5
        further = Leads()
        for paragraph, score in reached.most_common(_PASSING_ON) if not self._hurry() else ():
            lines = self._files[paragraph.path].code_in(paragraph.start, paragraph.end)
            weight = SECOND_STEP * score**0.7
            further.read(paragraph.path, lines, weight)
            if paragraph.function:
                share = using[paragraph] / (defining[paragraph] + using[paragraph])
                further.want_callers(paragraph.function, weight * share * SECOND_CALLERS)
        self._follow(further)

    def _follow(self, leads: Leads) -> tuple[dict[Paragraph, float], dict[Paragraph, float]]:
        """Scores the paragraphs that define the names and those that use them, and gives what each kind gained."""
        defining, using = defaultdict[Paragraph, float](float), defaultdict[Paragraph, float](float)
        for (path, name), lead in heapq.nlargest(_MOST_LEADS, leads.items(), key=lambda each: each[1].weight):
            family = family_of(path)
            files = [file for file in self._files.values() if name in file.using and family_of(file.path) == family]
            for paragraph, score, why in self._definitions(path, name, lead, files):
                defining[paragraph] += self._add(paragraph, score, why)
            for paragraph, score, why in self._uses(path, name, lead, files):
                using[paragraph] += self._add(paragraph, score, why)
        for use in heapq.nlargest(_PASSING_ON, using, key=using.__getitem__):
            if (function := use.function) and function not in self._holders:
                for paragraph in self._files[use.path].between(function.start, function.end):
                    if paragraph is not use:
                        score = BESIDE_A_USE * using[use] / (1 + abs(paragraph.start - use.start) / _USE_REACH)
                        self._add(paragraph, score, self._reasons[use][1])
        return defining, using

    def _definitions(
        self, path: str, name: str, lead: Lead, files: Iterable[SplitFile]
    ) -> Iterator[tuple[Paragraph, float, str]]:
        candidates = [each for file in files for each in file.defining.get(name, ())]
        if not (candidates and lead.definition):
            return
        for each, odds in self._guesser.meanings(path, name, candidates, self._certain.get((path, name))):
            end = min(each.end, each.line + _TOP_OF_A_TYPE) if each.kind == "type" else each.end
            for paragraph in self._files[each.path].between(each.start, end) if each not in self._holders else ():
                yield paragraph, lead.definition * odds, f"defines {each.full_name}"

    def _uses(
        self, path: str, name: str, lead: Lead, files: Iterable[SplitFile]
    ) -> Iterator[tuple[Paragraph, float, str]]:
        """The more uses a name has, here and in files that are not open, the less each gets."""
        groups = [(file.using[name], self._guesser.closeness(path, file.path)) for file in files]
        if sum(len(uses) for uses, _ in groups) > _COMMON:
            return
        crowd = sum(len(uses) * closeness for uses, closeness in groups) + 0.03 * self._guesser.spread(path, name)
        for uses, closeness in groups:
            for use in uses:
                yield use, lead.uses * closeness / (crowd + 0.5) ** 0.7, _why_it_holds(use.function, name)

    def _add(self, paragraph: Paragraph, score: float, why: str) -> float:
        self._scores[paragraph] += score
        if score > self._reasons.get(paragraph, (-1, ""))[0]:
            self._reasons[paragraph] = score, why
        return score

    def ranked(self) -> list[tuple[float, Paragraph, str]]:
        """Each scored paragraph with its final score and its strongest reason, the highest first."""
        paragraphs = [paragraph for file in self._files.values() if file.parsed for paragraph in file.paragraphs]
        counts = Counter(stem for paragraph in paragraphs for stem in paragraph.stems if stem in self._stems)
        rarity = {stem: self._stems[stem] * math.log(len(paragraphs) / n + 1) ** 2 for stem, n in counts.items()}
        whole = math.fsum(rarity.values()) or 1
        found = []
        for paragraph, score in self._scores.items():
            shared = math.fsum(rarity.get(stem, 0) for stem in paragraph.stems)
            score *= (1 + LIKENESS * shared / (whole * (len(paragraph.stems) + 10)) ** 0.5) ** 2
            score *= (0.1 + paragraph.code) * (IN_A_FUNCTION if paragraph.function else 1)
            score *= 0.2 + self._kinship.get(paragraph.path, CHANGED_FILE)
            # A paragraph of many names collects score by chance.
            score /= (1 + paragraph.names / 9) ** 0.8
            found.append((score, paragraph, self._reasons[paragraph][1]))
        return sorted(found, key=lambda each: -each[0])


def _why_it_holds(function: Definition | None, name: str) -> str:
    if function is None:
        return f"uses {name}"
    return f"defines {function.full_name}" if function.word == name else f"uses {name}, in {function.name}"


def _distance(paragraph: Paragraph, centres: Sequence[int]) -> int:
    """Lines from its middle to the nearest of the sorted centres."""
    middle = (paragraph.start + paragraph.end) // 2
    at = bisect_left(centres, middle)
    return min(abs(middle - centres[at - 1]), abs(middle - centres[min(at, len(centres) - 1)]))
