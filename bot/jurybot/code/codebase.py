"""A tree's source files, each parsed when it is first asked for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache

from jurybot.code.extract import Definition, SourceFile, extract
from jurybot.code.graph import Graph
from jurybot.code.imports import ALL
from jurybot.code.languages import SOURCE_GLOBS, language_of
from jurybot.code.modules import Modules
from jurybot.code.paths import is_test, module_of, own_folders
from jurybot.code.syntax import MAX_PARSE_CHARS
from jurybot.code.words import WORD, WordIndex, definition_odds, folded
from jurybot.repo.git import OutputTooLargeError
from jurybot.repo.snapshot import MAX_FILE_BYTES, Snapshot

MAX_FILES_PARSED = 60
_MATCHES_PER_FILE = 400
_LONGEST_MATCH = 400

# Base and head, and every step of a run, share one parse of the same text.
_extract = lru_cache(maxsize=1024)(extract)


class Codebase:
    def __init__(self, tree: Snapshot, changed: Iterable[str] = (), *, brief: bool = False) -> None:
        """In a very large repository, the word index covers the files nearest to `changed`. `brief` is `extract`'s."""
        self.tree, self._brief = tree, brief
        self.words = WordIndex(tree, changed)
        self.file = cache(self._file)
        self.text = lru_cache(maxsize=256)(self._text)
        self.vocabulary = lru_cache(maxsize=128)(self._vocabulary)

    @cached_property
    def sources(self) -> list[str]:
        return [path for path in self.tree.files if language_of(path)]

    @cached_property
    def own_folders(self) -> set[str]:
        return own_folders(self.tree.files)

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.tree.files, self.text)

    def _fits(self, path: str, size: int) -> bool:
        entry = self.tree.files.get(path)
        return entry is not None and entry.present and entry.size <= size

    def _text(self, path: str) -> str:
        """Empty for a file that is absent, or too large to parse."""
        return self.tree.text(path).replace("\r\n", "\n") if self._fits(path, MAX_PARSE_CHARS) else ""

    def _vocabulary(self, path: str) -> set[str]:
        """The words of a file, folded."""
        return set(map(folded, set(WORD.findall(self.text(path)))))

    def _file(self, path: str) -> SourceFile | None:
        """None for a file that is absent, in another language, too large or minified."""
        parsable = language_of(path) and self._fits(path, MAX_PARSE_CHARS)
        return _extract(path, self.text(path), self._brief) if parsable else None

    def lines(self, path: str) -> list[str]:
        """Empty for a file that cannot be read."""
        return self.tree.lines(path) if self._fits(path, MAX_FILE_BYTES) else []

    def definitions(self, name: str) -> list[Definition]:
        """Where `name` or `Type.name` is defined, tests last."""
        parent, name = split_name(name)
        word = max(WORD.findall(name), key=len, default="")
        try:
            matches = self.tree.search([word], words=True, globs=SOURCE_GLOBS, per_file=_MATCHES_PER_FILE)
        except OutputTooLargeError:
            # A word that is everywhere points to no file.
            return []
        odds: dict[str, int] = {}
        for match in (each for each in matches if len(each.text) <= _LONGEST_MATCH):
            odds[match.path] = max(odds.get(match.path, 0), definition_odds(name, match.text))
        likely = sorted(odds, key=lambda path: (-odds[path], parent.lower() not in path.lower(), is_test(path)))
        found = [each for file in filter(None, map(self.file, likely[:MAX_FILES_PARSED])) for each in file.named(name)]
        # The qualifier may be a module or a variable, which no definition has as its parent.
        found = [each for each in found if parent and each.parent == parent] or found
        return sorted(found, key=lambda each: (is_test(each.path), each.path, each.start))

    def graph(self, modules: Mapping[str, Iterable[str]]) -> Graph:
        """The imports of these modules' files. An edge may lead to a module that is not among them."""
        edges: Counter[tuple[str, str]] = Counter()
        outside = defaultdict(set)
        for module, paths in modules.items():
            for file in filter(None, map(self.file, paths)):
                # Rust's tests live in the file that they test, and what they import is not the module's.
                for wanted in (each for each in file.imports if not (each.local and file.language.family == "rust")):
                    target = self.modules.file_for(file.path, wanted.module, wanted.name.removesuffix(ALL))
                    if target is None:
                        outside[module].add(self.modules.library_of(file.path, wanted.module))
                    elif language_of(target) and module_of(target) != module:
                        edges[module, module_of(target)] += not wanted.weak
        return Graph(dict(sorted(edges.items())), {module: sorted(names - {""}) for module, names in outside.items()})


def split_name(name: str) -> tuple[str, str]:
    """The last qualifier and the name: `Cart` and `total` for `shop.Cart.total()`."""
    *_, parent, last = ["", *re.split(r"\.|::|->|#|\s", name.strip().removesuffix("()"))]
    return parent, last.lstrip("@$")
