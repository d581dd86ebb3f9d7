"""Finds names in a tree: git narrows the files, and only those are parsed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from jurybot.context.languages import globs_of, language_of
from jurybot.context.symbols import MAX_PARSE_CHARS, Symbols
from jurybot.repo.git import OutputTooLargeError
from jurybot.repo.snapshot import MAX_FILE_BYTES, Match, Snapshot

_PARSED_FILES_KEPT = 96
_MATCHES_PER_FILE = 400
_LONGEST_MATCH = 400
_WORD = re.compile(r"\w+")
_DEFINING_WORD = re.compile(
    r"\b(?:def|class|func|fn|fun|function|struct|enum|union|trait|interface|type|typedef|typealias|module|mod|record"
    r"|object|const|val|var|let|static|define|macro_rules)\b[\s!*&]*(?:\([^)]*\)\s*|self\.|mut\s+)?$"
)
_ONLY_TYPES = re.compile(r"(?!\s*(?:return|new|throw|import|from|use|if|else|await|yield)\b)[\w\s<>\[\],.*&:?@#$()]*")
_ASSIGNED = re.compile(r"\s*(?::[^=]+)?=(?!=)")


class Index:
    """A tree's files, parsed when first asked for."""

    def __init__(self, tree: Snapshot) -> None:
        self.tree = tree
        self.symbols = lru_cache(maxsize=_PARSED_FILES_KEPT)(self._parse)
        self._mentions: dict[tuple[str | None, str], list[Match]] = {}

    def _parse(self, path: str) -> Symbols | None:
        entry = self.tree.files.get(path)
        if entry is None or entry.size > MAX_PARSE_CHARS or language_of(path) is None:
            return None
        return Symbols.of(path, self.tree.text(path))

    def lines(self, path: str) -> list[str]:
        """Empty for what cannot be read."""
        entry = self.tree.files.get(path)
        return self.tree.lines(path) if entry and entry.size <= MAX_FILE_BYTES else []

    def mentions(self, names: Iterable[str], family: str | None) -> dict[str, list[Match]]:
        """The lines that hold each name as a word, in one family's files. It takes one pass for all names."""
        words = {name: max(_WORD.findall(name), key=len, default="") for name in names}
        missing = {word for word in words.values() if (family, word) not in self._mentions}
        found = defaultdict(list)
        for match in self._search(sorted(missing), family):
            if len(match.text) <= _LONGEST_MATCH:
                for word in missing.intersection(_WORD.findall(match.text)):
                    found[word].append(match)
        self._mentions.update({(family, word): found[word] for word in missing})
        return {name: self._mentions[family, word] for name, word in words.items()}

    def _search(self, words: list[str], family: str | None) -> list[Match]:
        try:
            return self.tree.search(words, words=True, globs=globs_of(family), per_file=_MATCHES_PER_FILE)
        except OutputTooLargeError:
            # Some word is everywhere. It says nothing, so find it by halves and go on without it.
            half = len(words) // 2
            return self._search(words[:half], family) + self._search(words[half:], family) if half else []


def definition_odds(name: str, line: str) -> int:
    """How much a line looks like the name's definition, from 0 to 2. It decides which files are worth parsing."""
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line)
    if not found:
        return 0
    before, after = line[: found.start()], line[found.end() :]
    if _DEFINING_WORD.search(before):
        return 2
    if not _ONLY_TYPES.fullmatch(before) or before.count("(") != before.count(")"):
        return 0
    if before.endswith((".", "->")):
        return int(bool(_ASSIGNED.match(after)))
    if before.strip():
        return 2 if after.startswith("(") else 1
    return int(not after.startswith(("(", ".")) or after.rstrip().endswith("{"))
