"""Finds the files and lines that hold a word, without parsing them."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, takewhile
from pathlib import PurePosixPath
from posixpath import dirname

from jurybot.code.languages import family_of
from jurybot.code.paths import exclusion_by_name, is_test, own_folders
from jurybot.code.syntax import MAX_PARSE_CHARS
from jurybot.repo.snapshot import Snapshot

MAX_BYTES = 32 * 1024 * 1024
"""Of one family of languages. In a larger repository, the files nearest to the change are taken."""

WORD = re.compile(r"\w+")
_TEXTS_KEPT = 512
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]|[^\W_][-_.:/]+[^\W_]")
_DEFINING_WORD = re.compile(
    r"\b(?:def|class|func|fn|fun|function|struct|enum|union|trait|interface|type|typedef|typealias|module|mod|record"
    r"|object|const|val|var|let|static|define|macro_rules)\b[\s!*&]*(?:\([^)]*\)\s*|self\.|mut\s+)?$"
)
_ONLY_TYPES = re.compile(r"(?!\s*(?:return|new|throw|import|from|use|if|else|await|yield)\b)[\w\s<>\[\],.*&:?@#$()]*")
_ASSIGNED = re.compile(r"\s*(?::[^=]+)?=(?!=)")
_ONLY_WORDS = bytes(byte if byte > 127 or WORD.match(chr(byte)) else ord(" ") for byte in range(256))


class WordIndex:
    """One pass over git's objects answers for every name of a change, however large."""

    def __init__(self, tree: Snapshot, changed: Iterable[str]) -> None:
        self._tree = tree
        self._changed = set(changed)
        self._families: dict[str | None, dict[bytes, list[str]]] = {}
        self._lock = threading.Lock()
        self._text = lru_cache(maxsize=_TEXTS_KEPT)(tree.text)

    def holders(self, text: str, family: str | None) -> Sequence[str]:
        """The family's files that hold the rarest word of `text`."""
        with self._lock:
            if family not in self._families:
                self._families[family] = self._read(family)
        files = self._families[family]
        return min((files.get(word.encode(), ()) for word in WORD.findall(text)), key=len, default=())

    def mentions(self, text: str, path: str) -> Iterator[str]:
        """Each line of a file that holds `text`, but not as part of a longer word."""
        content = self._text(path)
        at = content.find(text)
        while at >= 0:
            after = at + len(text)
            if not (at and WORD.match(content, at - 1, at)) and not WORD.match(content, after, after + 1):
                start, after = content.rfind("\n", 0, at) + 1, content.find("\n", at) % (len(content) + 1)
                yield content[start:after]
            at = content.find(text, after)

    def _read(self, family: str | None) -> dict[bytes, list[str]]:
        files = defaultdict(list)
        for path in self._nearest(family):
            # Decoding every file would take longer than the index does. Only UTF-16 spells ASCII in another way.
            content = self._tree.read(path)
            content = self._tree.text(path).encode() if b"\0" in content else content
            for word in set(content.translate(_ONLY_WORDS).split()):
                files[word].append(path)
        return files

    def _nearest(self, family: str | None) -> list[str]:
        own = own_folders(self._tree.files)
        sizes = {
            path: entry.size
            for path, entry in self._tree.files.items()
            if family_of(path) == family and entry.present and entry.size <= MAX_PARSE_CHARS
            if not exclusion_by_name(path, own=own)
        }
        if sum(sizes.values()) <= MAX_BYTES:
            return list(sizes)
        touched = {str(folder) for path in self._changed for folder in PurePosixPath(path).parents}

        def distance(path: str) -> tuple[bool, int, bool]:
            shared = dirname(path)
            while shared and shared not in touched:
                shared = dirname(shared)
            return path not in self._changed, -len(shared), is_test(path)

        paths = sorted(sizes, key=distance)
        return paths[: len(list(takewhile(MAX_BYTES.__ge__, accumulate(map(sizes.__getitem__, paths)))))]


def folded(text: str) -> str:
    """The same for `line_item`, `LineItem` and `line-item`."""
    return text.lower().replace("_", "").replace("-", "")


def is_compound(text: str) -> bool:
    """Made of several words, so that two things seldom have it by chance."""
    return bool(_COMPOUND.search(text))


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
