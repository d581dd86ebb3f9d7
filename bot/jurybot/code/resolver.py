"""The resolver: what a name means, and how sure that is.

`Resolver.resolve` follows scopes, imports, re-exports and bases, and answers only what is certain. `Guesser.meanings`
gives that answer odds of 1 and, where there is none, guesses from the words that files share.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Flag
from functools import cache, cached_property
from posixpath import basename, dirname

from jurybot.code.codebase import Codebase
from jurybot.code.extract import Definition, SourceFile
from jurybot.code.imports import ALL, CALLED, WHOLE, Origin
from jurybot.code.languages import family_of
from jurybot.code.paths import FOLDER_FAMILIES, by_module, is_test, is_test_code, module_of, subject_of
from jurybot.code.references import SUPER
from jurybot.code.words import folded

MAX_HOPS = 25

_CONSTRUCTORS = ("__init__", "constructor")
_GLOBAL_FAMILIES = ("ruby", "c")
"""In these, every file shares its names with all the others."""
_EXPLICIT_RECEIVER = ("python", "javascript", "go", "rust", "php")
"""In these, a name that stands alone is never a member of a type."""
_MIXED_IN = re.compile(r"^\s*(?:include|extend|prepend|use) [A-Z\\]|method_missing|__getattr__|__call\b", re.MULTILINE)
_FILES_SEARCHED = 60
_MOST_HOLDERS = 200


@dataclass(frozen=True)
class Module:
    path: str


@dataclass(frozen=True)
class Opaque:
    """A name that exists, but comes from something that cannot be followed: a library, or code that runs."""

    path: str
    line: int = 1
    dynamic: bool = False
    """A module's `__getattr__` serves it, which is how Python keeps a deprecated name alive."""


class Absence(Flag):
    MISSING = 0


MISSING = Absence.MISSING
"""Every place that could define the name was read, and none does. Like None, it is false."""

Found = Module | Definition | Opaque | Absence | None
"""None means that the resolver cannot tell."""


def _first(answers: Iterable[Found]) -> Found:
    """The first that is found. A name is missing only if it is missing from every place."""
    sure = True
    for answer in answers:
        if answer:
            return answer
        sure &= answer is MISSING
    return MISSING if sure else None


class Resolver:
    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._in_scope = cache(self._look_in_scope)
        self._in_type = cache(self._look_in_type)

    def resolve(self, path: str, origin: Origin, within: tuple[str, ...] = ()) -> Found:
        """What an expression means in a file, `within` a definition. A call of a type means its constructor."""
        if origin.chain[-1:] != (CALLED,):
            return self._follow(path, origin, 0, within)
        callee = self._follow(path, Origin(origin.module, origin.chain[:-1]), 0, within)
        if isinstance(callee, Definition) and callee.kind == "type":
            return _first(self._in_type(callee, name, 0) for name in _CONSTRUCTORS) or None
        return self._in_module(callee.path, "default", 0) if isinstance(callee, Module) else None

    def imported(self, file: SourceFile, name: str) -> list[Origin]:
        """What a name at the top of a file is imported as. An import with a fallback has several."""
        if file.language.family == "go":
            named = (each for each in file.imports if not each.name)
            return [each.bound for each in named if name == (each.alias or self._go_name(file.path, each.module))]
        return [each.bound for each in file.imports if each.alias == name and not each.local]

    def _go_name(self, importer: str, module: str) -> str:
        path = self._code.modules.file_for(importer, module)
        return (path and self._code.modules.package_of(path)) or re.sub(r"/v\d+$", "", module).rpartition("/")[2]

    def _follow(self, path: str, origin: Origin, hops: int, within: tuple[str, ...] = ()) -> Found:
        if hops > MAX_HOPS or not (origin.module or origin.chain):
            return None
        found: Found
        if origin.module:
            target, chain = self._code.modules.split(path, origin)
            if target is None:
                return MISSING if len(origin.chain) < 2 and self._code.modules.is_inside(path, origin.module) else None
            found = Module(target) if family_of(target) else None
        else:
            name, chain = origin.chain[0], origin.chain[1:]
            implicit = family_of(path) not in _EXPLICIT_RECEIVER
            owners = (self._defined(path, within[:n]) for n in range(len(within) * implicit, 0, -1))
            members = [self._in_type(owner, name, hops + 1) for owner in owners if owner and owner.kind == "type"]
            found = _first([*members, self._in_scope(path, name, hops + 1)])
        for name in chain:
            found = self._step(found, name, hops + 1)
        return found

    def _step(self, found: Found, name: str, hops: int) -> Found:
        if isinstance(found, Module):
            found = self._in_module(found.path, "default" if name == CALLED else name, hops)
            if name != CALLED:
                return found
        if not isinstance(found, Definition):
            return None
        if name == SUPER:
            return self._follow(found.path, found.bases[0], hops) if len(found.bases) == 1 else None
        if name != CALLED:
            return self._in_type(found, name, hops)
        if found.kind == "function" and found.gives:
            found = self._follow(found.path, found.gives, hops)
        return found if isinstance(found, Definition) and found.kind == "type" else None

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        return by_module(self._code.sources)

    def _defined(self, path: str, names: tuple[str, ...]) -> Definition | None:
        """The definition with this full name, in the file or in one that shares its names."""
        family, name = family_of(path), names[-1]
        others: Sequence[str] = ()
        if family in FOLDER_FAMILIES:
            others = self._folders.get(module_of(path), ())
        elif family in _GLOBAL_FAMILIES and len(holders := self._code.words.holders(name, family)) <= _FILES_SEARCHED:
            others = holders
        for each in (path, *(other for other in others if is_test_code(path) or not is_test_code(other))):
            file = self._code.file(each) if name in self._code.text(each) else None
            for found in (*file.outline, *file.definitions) if file else ():
                if found.name == name and found.holders == names[:-1] and not found.local:
                    return found
        return None

    def _in_module(self, path: str, name: str, hops: int) -> Found:
        """What another file gets by that name."""
        file = self._code.file(path)
        if file is None:
            return Opaque(path)
        if file.language.family == "javascript":
            return self._exported(file, name, hops)
        if basename(path).startswith("__init__.") and not self._defined(path, (name,)):
            inner = self._code.modules.file_for(path, f".{name}")
            if inner and not any(each.chain == (name,) and each.module != "." for each in self.imported(file, name)):
                return Module(inner)
        found = self._in_scope(path, name, hops)
        if not found and file.language.family == "python" and (hook := self._defined(path, ("__getattr__",))):
            text = "\n".join(self._code.lines(path)[hook.start - 1 : hook.end])
            return Opaque(path, hook.start, True) if re.search(rf"""["']{name}["']""", text) else None
        return found

    def _look_in_scope(self, path: str, name: str, hops: int) -> Found:
        """What a name means at the top of a file."""
        file, own = self._code.file(path), self._defined(path, (name,))
        if file is None:
            return own
        origins = self.imported(file, name)
        gives = own.gives if own and own.kind == "value" else None
        if gives and CALLED not in gives.chain and (gives.module or self.imported(file, gives.chain[0])):
            origins.append(gives)
        if origins:
            found = _first(self._follow(path, origin, hops + 1) for origin in origins)
            foreign = any(each.module and not self._code.modules.split(path, each)[0] for each in origins)
            return found or own or (Opaque(path) if foreign and found is None else found)
        if own:
            return own
        family, modules = file.language.family, self._code.modules
        wildcards = [each.module for each in file.imports if each.name == ALL and not each.local]
        if family in ("jvm", "csharp", "php"):
            # A package may span folders, as it does between a library and its tests.
            found = self._follow(path, Origin(f"{modules.package_of(path)}.{name}"), hops + 1)
            if isinstance(found, Definition):
                return found
        if family == "csharp":
            wildcards = [each for each in wildcards if modules.file_for(path, each)]
        return _first(self._follow(path, Origin(each, (name,)), hops + 1) for each in wildcards)

    def _exported(self, file: SourceFile, name: str, hops: int) -> Found:
        def value_of(value: Origin | int) -> Found:
            if isinstance(value, Origin):
                found = self._follow(file.path, value, hops + 1)
                return Opaque(file.path) if found is None else found
            at = [each for each in file.around(value) if each.line == value] or file.around(value)
            return at[-1] if at else Opaque(file.path, value)

        for exported, value in file.exports:
            if exported == name or (exported, name) == (WHOLE, "default"):
                return value_of(value)
        wholes = (value_of(value) for exported, value in file.exports if exported in (ALL, WHOLE))
        found = _first(self._member_of_export(each, name, hops + 1) for each in wholes)
        # The default import of a CommonJS module is all that it exports.
        return found or (Module(file.path) if name == "default" and "exports" in self._code.text(file.path) else found)

    def _member_of_export(self, whole: Found, name: str, hops: int) -> Found:
        # An object literal's keys are all listed among the exports.
        literal = isinstance(whole, Definition) and whole.name == "exports" and not whole.gives
        found = self._step(whole, name, hops) if hops <= MAX_HOPS else None
        return MISSING if literal and not found else found

    def _look_in_type(self, holder: Definition, name: str, hops: int) -> Found:
        if member := self._defined(holder.path, (*holder.holders, holder.name, name)):
            # A field that a method sets has no declaration.
            return member if member.listed or member.kind != "value" else Opaque(member.path, member.start)
        if holder.kind != "type" or hops > MAX_HOPS:
            return None
        bases = (self._follow(holder.path, base, hops + 1, holder.holders) for base in holder.bases)
        found = _first(self._step(base, name, hops + 1) if base != holder else None for base in bases)
        # An annotation, such as Lombok's, may add members.
        open_ended = family_of(holder.path) == "jvm" and "@" in self._code.lines(holder.path)[holder.start - 1]
        mixed_in = family_of(holder.path) != "rust" and _MIXED_IN.search(self._code.text(holder.path))
        return found or (None if open_ended or mixed_in else found)


class Guesser:
    """Weighs what a name may mean, and which files may bear on it, from the words that files share."""

    def __init__(self, code: Codebase) -> None:
        self._code, self._resolver = code, Resolver(code)
        self.closeness = cache(self._closeness)

    def meanings(
        self, path: str, name: str, candidates: Sequence[Definition], certain: Definition | None = None
    ) -> list[tuple[Definition, float]]:
        """The candidates that a name in a file may mean, each with its odds. Only a `certain` one has odds of 1."""
        if certain:
            # An import names all the overloads, and a type's constructors too.
            namesakes = [each for each in candidates if each.path == certain.path]
            meant = [each for each in namesakes if each.holders in (certain.holders, (*certain.holders, certain.name))]
            return [(each, 1 / len(meant)) for each in meant]
        odds = {
            each: (2 if each.path == path else self.closeness(path, each.path))
            * (1 if each.kind == "function" else 0.3)
            for each in candidates
            if each.path == path or not each.local
        }
        # The rest of the odds go to a definition elsewhere, which is likeliest for a word that is all over.
        total = sum(odds.values()) + (math.log(self.spread(path, name) + 1.5) / 5) ** 2
        return [(each, share / total) for each, share in odds.items()]

    def imported_definition(self, path: str, name: str, qualifiers: Set[str]) -> Definition | None:
        """What an import settles. `qualifiers` are the words that stand before the name: `cart` in `cart.total`."""
        file, chain = self._code.file(path), tuple(filter(None, (*qualifiers, name)))
        if file is None or len(qualifiers) != 1 or not self._resolver.imported(file, chain[0]):
            return None
        found = self._resolver.resolve(path, Origin("", chain))
        return found if isinstance(found, Definition) and found.word == name else None

    def spread(self, path: str, name: str) -> int:
        """How many files in this one's language hold the name."""
        return len(self._code.words.holders(name, family_of(path)))

    def kinship(self, names: Mapping[tuple[str, str], float]) -> dict[str, float]:
        """Scores the files that hold the weighted names, each given with its file. Rare names count most."""
        scores: dict[str, float] = defaultdict(float)
        subjects: dict[str, float] = defaultdict(float)
        for (path, name), weight in names.items():
            subjects[folded(name)] = max(subjects[folded(name)], weight)
            holders = self._code.words.holders(name, family_of(path))
            for other in holders if len(holders) <= _MOST_HOLDERS else ():
                scores[other] += weight / len(holders) ** 0.7
        for other in scores:
            named = 1 + min(3 * subjects[folded(subject_of(other))], 1)
            # A large file holds a name by chance more often.
            size = self._code.tree.files[other].size + 5_000
            scores[other] *= named * (0.03 if is_test(other) else 1) / size**0.2
        return scores

    def _closeness(self, path: str, other: str) -> float:
        """How likely two files are to mean one thing by a name: most if each mentions the other."""
        if path == other:
            return 1
        names = folded(subject_of(other)) in self._code.vocabulary(path)
        is_named = folded(subject_of(path)) in self._code.vocabulary(other)
        odds = 0.2 + 0.1 * (dirname(path) == dirname(other)) + names + 0.5 * is_named
        return odds * (0.1 if is_test(other) else 1)
