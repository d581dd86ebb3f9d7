"""Finds uses of a name that meant a definition before the change, and certainly mean nothing after it."""

import builtins
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from posixpath import dirname

from jurybot.code.codebase import Codebase
from jurybot.code.extract import Definition, SourceFile
from jurybot.code.languages import family_of
from jurybot.code.paths import is_fixture, is_prose, subject_of
from jurybot.code.references import references
from jurybot.code.resolver import MISSING, Resolver
from jurybot.code.words import WORD, definition_odds, is_compound
from jurybot.findings.finding import Finding, proved_finding
from jurybot.repo.change import FileChange
from jurybot.repo.source import Source

MAX_FINDINGS = 10
_MOST_HOLDERS = 60
_OTHERS_LISTED = 5
_MODULAR = ("python", "javascript")
"""Families in which a file sees only what it defines or imports."""
_RICH_IN_BUILT_INS = ("ruby", "c", "php", "kotlin", "cpp")
_ONLY_A_USE = re.compile(r"(?<!:):\s|^\s*(?:assert|raise|with|for|while|elif|except|case|defer|go|#|\*)\s")
_PRIVATE = re.compile(r"\bprivate\b|def __\w+(?<!__)\(")
_ONLY_AN_ALIAS = re.compile(
    r"\brequire\b|\bglobal(?:This)?\b|\bwindow\b|\b(?:declare|extern|expect|actual)\s|^\s*#\s*define"
)
# Names that projects define for themselves until the language has them.
_SUPPLIED = {
    "python": {*dir(builtins), "BaseExceptionGroup", "PythonFinalizationError"},
    "go": {"min", "max", "clear", "any", "comparable", "init", "main", "close", "copy", "print", "println"},
    "rust": {"drop", "default", "clone", "fmt", "from", "into", "matches", "size_of", "Result", "Option", "Box"},
    "jvm": {"toString", "hashCode", "equals", "clone", "values", "valueOf", "name", "Record", "AutoCloseable"},
    "csharp": {"ToString", "GetHashCode", "Equals", "Index", "Range", "Lock", "HashCode", "TimeProvider"},
    "javascript": {
        *("fetch", "atob", "btoa", "crypto", "performance", "process", "global", "globalThis", "window", "document"),
        *("console", "structuredClone", "queueMicrotask", "setImmediate", "requestAnimationFrame", "__dirname"),
        *("Promise", "Map", "Set", "WeakMap", "WeakRef", "Symbol", "URL", "URLSearchParams", "Buffer", "Blob", "File"),
        *("Headers", "Request", "Response", "FormData", "Event", "EventTarget", "WebSocket", "DOMException"),
        *("AbortController", "AbortSignal", "AggregateError", "TextEncoder", "TextDecoder", "ReadableStream"),
        *("Omit", "Awaited", "NoInfer", "Partial", "Record", "Required", "Readonly", "Parameters", "ReturnType"),
        *("BodyInit", "HeadersInit", "RequestInit", "ResponseInit", "BufferSource", "ErrorOptions", "Disposable"),
    },
}


def dangling_symbols(source: Source, files: Sequence[FileChange]) -> Iterator[Finding]:
    # A file that a partial clone lacks may be where a name comes from now.
    unknown = {family_of(path) for path, entry in source.head.files.items() if not entry.present}
    files = [file for file in files if family_of(file.path) not in unknown]
    search = _Search(source, [file.path for file in files])
    gone = {(file.path, each.name): each for file in files for each in search.removed_from(file)}
    dangling = ((each, uses) for (home, _), each in gone.items() if (uses := search.uses(each, home)))
    for removed, ((path, line), *others) in islice(dangling, MAX_FINDINGS):
        name = removed.name
        places = ", ".join(f"{path}:{line}" for path, line in others[:_OTHERS_LISTED])
        more = f" and {len(others) - _OTHERS_LISTED} more" if len(others) > _OTHERS_LISTED else ""
        yield proved_finding(
            "dangling-symbol",
            path,
            line,
            severity="high",
            category="correctness",
            title=f"`{name}` is still used, but its definition is gone",
            body=f"This change removes or renames `{name}`, which was at {removed.path}:"
            f"{removed.line}, so this line no longer finds it."
            + (f" It is also used at {places}{more}." if others else ""),
            quote=source.head.lines(path)[line - 1],
        )


class _Search:
    def __init__(self, source: Source, changed: list[str]) -> None:
        self._base, self._head = (Codebase(tree, changed, brief=True) for tree in (source.base, source.head))
        self._before, self._after = Resolver(self._base), Resolver(self._head)
        self._old_paths = {file.path: file.old_path for file in source.change.files}

    def removed_from(self, file: FileChange) -> Iterator[Definition]:
        """Leaves out any that a library, the language or another build may still supply."""
        if not family_of(file.path) or is_fixture(file.old_path):
            return
        lines = {
            line.old for line in file.changed_lines() if line.kind == "-" and self._may_matter(file.path, line.text)
        }
        before = self._base.file(file.old_path) if lines else None
        taken = [each for each in before.definitions if each.line in lines and each.listed] if before else []
        after = self._head.file(file.path) if taken else None
        if before is None or (after is None and file.status != "deleted"):
            return
        for each in taken:
            field = each.kind == "value" and each.parent and not each.name[0].isupper()
            supplied = each.name in _SUPPLIED.get(before.language.family, ())
            alias = _ONLY_AN_ALIAS.search(self._base.lines(each.path)[each.line - 1])
            kept = after and after.named(each.name)
            if len(each.name) > 2 and not (field or supplied or alias or kept or each.conditional):
                yield each

    def _may_matter(self, path: str, removed_line: str) -> bool:
        """Whether a line may have defined a name that is still used and that its file has lost. It spares parsing."""
        at_top = not removed_line[1:2].isspace() and ":=" not in removed_line
        for word in WORD.findall(removed_line[:300]):
            before, _, after = removed_line.partition(word)
            odds = definition_odds(word, removed_line) or int(not before.strip() and after.startswith("("))
            visible = odds == 2 or at_top or word[0].isupper() or after.rstrip().endswith("{")
            if not (odds and visible) or _ONLY_A_USE.search(before):
                continue
            holders = self._head.words.holders(word, family_of(path))
            mentions = self._head.words.mentions(word, path) if path in holders else ()
            kept = (line.startswith(before + word) and definition_odds(word, line) >= odds for line in mentions)
            if 0 < len(holders) <= _MOST_HOLDERS and not any(kept):
                return True
        return False

    def uses(self, removed: Definition, home: str) -> list[tuple[str, int]]:
        """`home` is the path at head of the file that it was in."""
        holders = self._head.words.holders(removed.name, family_of(home))
        if len(holders) > _MOST_HOLDERS:
            return []
        paths = sorted((path for path in holders if not is_fixture(path)), key=lambda path: path != home)
        if any(self._may_define(path, removed) for path in paths if _could_supply(path, removed, home)):
            return []
        files = [*filter(None, map(self._head.file, paths))]
        uses = {(file.path, line) for file in files for line in self._broken_lines(file, removed, home)}
        if not uses:
            return []
        # Another language, a template, or a file that was not parsed may be where it comes from now.
        matches = self._head.tree.search([removed.name.rstrip("?!")], words=True, per_file=5)
        others = (match for match in matches if match.path not in {f.path for f in files} and not is_prose(match.path))
        if any(definition_odds(removed.name, match.text) for match in others):
            return []
        return sorted(uses, key=lambda use: (use[0] != home, use))

    def _may_define(self, path: str, removed: Definition) -> bool:
        """Definitions that macros and metaprogramming make count too."""
        name, family = re.escape(removed.name), family_of(path)
        made = re.compile(rf"""(?:["']|(?<!:):|\b(?:fn|struct|const|static|type|enum|func|def|as) ){name}(?!\w)""")
        for line in self._head.words.mentions(removed.name, path):
            if made.search(line) and (removed.parent or family not in _MODULAR):
                return True
            if re.search(rf"[.>]{name}\s*=(?!=)|^\s*global ", line):
                return True
            if family == "c" and not line[:1].isspace() and definition_odds(removed.name, line):
                return True
        file = self._head.file(path)
        return file is not None and any(not each.local for each in file.named(removed.name))

    def _broken_lines(self, file: SourceFile, removed: Definition, home: str) -> Iterator[int]:
        text, old_path = self._head.text(file.path), self._old_paths.get(file.path, file.path)
        # A script that is not a module shares its globals with other scripts.
        script = file.language.family == "javascript" and not (file.imports or file.exports)
        built_in = file.language.name in _RICH_IN_BUILT_INS and not is_compound(removed.name)
        # A wrapper that calls a function of the same name proves that a library has one.
        body = "\n".join(self._base.lines(removed.path)[removed.line : removed.end])
        wraps = re.search(rf"[.>:]{re.escape(removed.name)}\b", body)
        # No base can supply what a private member did.
        private = file.path == home and _PRIVATE.search(self._base.lines(removed.path)[removed.line - 1])
        for use in references(file, text, removed.name):
            bare = not use.origin.module and len(use.origin.chain) == 1
            if (
                use.guarded
                or (wraps and removed.parent)
                or (bare and (script or built_in or (wraps and file.path != home)))
            ):
                continue
            now = self._after.resolve(file.path, use.origin, use.within)
            if now is MISSING or (private and now is None):
                before = self._before.resolve(old_path, use.origin, use.within)
                if isinstance(before, Definition) and (before.path == removed.path or removed.gives):
                    yield use.line


def _could_supply(path: str, removed: Definition, home: str) -> bool:
    """Whether a definition in this file could be the one that the old uses now find."""
    if family_of(home) == "go":
        return dirname(path) == dirname(home) or bool(removed.parent and removed.name[0].isupper())
    if family_of(home) in _MODULAR and not removed.parent:
        return subject_of(path) == subject_of(home) or path.endswith(".d.ts")
    return True
