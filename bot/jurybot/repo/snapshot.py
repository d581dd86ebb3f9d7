"""One commit's files, read from git objects and never from the disk."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from posixpath import normpath

import bracex
from pathspec import GitIgnoreSpec

from jurybot.errors import InputError, JurybotError
from jurybot.repo.change import decode_path
from jurybot.repo.git import Git, GitError, run_git
from jurybot.repo.notebook import cell_code, is_notebook
from jurybot.repo.search import searchable
from jurybot.repo.text import encoding_of
from jurybot.repo.text import split_lines as split_lines

MAX_FILE_BYTES = 16 * 1024 * 1024
SEARCH_SECONDS = 10
_MAX_SEARCH_BYTES = 64 * 1024 * 1024
_MAX_FIRST_BYTES = 8 * 1024 * 1024
_MAX_ALTERNATIVES = 100
_MATCH = re.compile(rb"([^\0]*)\0(\d+)\0(.*)\n")


class UnreadableError(JurybotError):
    """A path is not an ordinary, visible file of the tree."""


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    blob: str
    size: int
    present: bool = True
    """False if the clone lacks it, as a partial or a damaged one may. Its size is then unknown."""


@dataclass(frozen=True, slots=True)
class Match:
    path: str
    line: int
    text: str


class Snapshot:
    """Serves regular files only. Symlinks, submodules and `hidden` paths are never listed, searched or read."""

    def __init__(self, git: Git, tree: str, hidden: GitIgnoreSpec | None = None, also: Set[str] = frozenset()) -> None:
        self.git = git
        self.tree = tree
        self._hidden = hidden
        self._also = also
        self._lines = lru_cache(maxsize=512)(lambda path: split_lines(self.text(path)))

    def hiding(self, hidden: GitIgnoreSpec, also: Set[str] = frozenset()) -> "Snapshot":
        return Snapshot(self.git, self.tree, hidden, also)

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self._listed() if not self.is_hidden(path)}

    @cached_property
    def absent(self) -> list[str]:
        """The files that a partial clone has not downloaded, hidden ones too. They are read only on request."""
        return [path for path, entry in self._listed() if not entry.present] if self.git.is_partial else []

    def _listed(self) -> Iterator[tuple[str, Entry]]:
        # In a partial clone, asking for every size would download every file.
        sizes = self.git.sizes_held(self.tree) if self.git.is_partial else None
        listing = self.git.run("ls-tree", "-r", "-z", *["--long"] * (sizes is None), "--full-tree", self.tree)
        for record in listing.split(b"\0")[:-1]:
            facts, _, name = record.partition(b"\t")
            mode, _, blob, size, *_ = *facts.decode().split(), ""
            if mode.startswith("100"):
                size = size if sizes is None else sizes.get(blob, "")
                yield decode_path(name), Entry(mode, blob, int(size) if size.isdigit() else 0, size.isdigit())

    def holds(self, path: str) -> bool:
        """Whether anything has this name, even a symlink or a folder, which cannot be read."""
        return path in self.files or bool(self.git.run("ls-tree", "--full-tree", self.tree, "--", path))

    def is_hidden(self, path: str) -> bool:
        return path in self._also or bool(self._hidden and self._hidden.match_file(path))

    def read(self, path: str) -> bytes:
        entry = self.files.get(path)
        if entry is None:
            why = "the policy ignores it" if self.is_hidden(path) else "it is not a regular file in this commit"
            raise UnreadableError(f"{path} cannot be read: {why}.")
        if entry.size > MAX_FILE_BYTES:
            raise UnreadableError(f"{path} cannot be read: it is larger than {MAX_FILE_BYTES // 2**20} MiB.")
        try:
            return self.git.blob(entry.blob)
        except GitError as error:
            if entry.present or not self.git.is_partial:
                raise
            raise UnreadableError(
                f"{path} cannot be read: this partial clone lacks it, and cannot fetch it."
            ) from error

    def text(self, path: str) -> str:
        """Decoded; of a notebook, the code of its cells. Every line stays on its line."""
        content, blob, known = self.read(path), self.files[path].blob, self.git.encodings
        text = content.decode(known.get(blob) or known.setdefault(blob, encoding_of(content)), errors="replace")
        return (is_notebook(path) and cell_code(text)) or text

    def lines(self, path: str) -> list[str]:
        """The file's lines, shared between callers: do not change the list."""
        return self._lines(path)

    def matching(self, glob: str) -> list[str]:
        """The files that match a glob, as `_pathspecs` reads it."""
        listed = self.git.run(
            "ls-files", "-z", f"--with-tree={self.tree}", "--", *self._pathspecs(glob), timeout=SEARCH_SECONDS
        )
        return [path for path in map(decode_path, listed.split(b"\0")) if path in self.files]

    def search(
        self, texts: Sequence[str], *, words: bool = False, globs: Sequence[str] = (), per_file: int = 50
    ) -> list[Match]:
        """The lines of text files that hold any of the texts. `globs` are git pathspecs, where `*` matches `/` too."""
        if not any(texts):
            return []
        options = ["-F", f"--max-count={per_file}", *(["-w"] if words else [])]
        output = self._grep(texts, options, [f":(top){glob}" for glob in globs], _MAX_SEARCH_BYTES, 3 * SEARCH_SECONDS)
        return list(self._matches(output))

    def first_matches(self, pattern: str, *, regex: bool, glob: str, most: int) -> tuple[list[Match], str]:
        """Up to `most` lines that match a text or a Perl-style expression and, if there may be others, the reason."""
        options, why = ["-P" if regex else "-F", f"--max-count={most + 1}"], ""
        try:
            output = self._grep([pattern], options, self._pathspecs(glob), _MAX_FIRST_BYTES, SEARCH_SECONDS)
        except GitError as error:
            output, why = error.output, str(error)
        matches = list(islice(self._matches(output), most + 1))
        return matches[:most], "There are more matches." if len(matches) > most else why

    def _pathspecs(self, glob: str) -> list[str]:
        """Git's form of a glob. `*` stays within a folder, `**` crosses folders, and `{a,b}` or `a,b` is either.

        A folder stands for all that is in it. A pattern with no slash matches at any depth, and `!` excludes.
        """
        if self._exists(glob):
            return [f":(top,literal){glob}"]
        try:
            patterns = bracex.expand(f"{{{glob},}}", keep_escapes=True, limit=_MAX_ALTERNATIVES)
        except bracex.ExpansionLimitException as error:
            raise InputError(f"The glob has more than {_MAX_ALTERNATIVES} alternatives.") from error
        specs = []
        for pattern in filter(None, map(str.strip, patterns)):
            magic, pattern = "top,glob,exclude" if pattern.startswith("!") else "top,glob", pattern.removeprefix("!")
            path = normpath(f"/{pattern}").lstrip("/") or "**"
            if "/" not in pattern.rstrip("/") and not self._exists(f"{path}/"):
                path = f"**/{path}"
            path = re.sub(r"\*\*(?=[^/*])", "**/*", path)
            # Brackets are a set of characters, or part of a name such as `app/[id]/`.
            forms = dict.fromkeys([path, re.sub(r"(?<!\\)\[", r"\\[", path)])
            specs += [f":({magic}){form}{below}" for form in forms for below in ("", "/**")]
        return specs

    def _exists(self, name: str) -> bool:
        """Whether this is the path of a folder, with its final slash, or of a file in a folder."""
        if name.endswith("/"):
            return any(path.startswith(name) for path in self.files)
        return "/" in name and name in self.files

    @cached_property
    def _searchable(self) -> tuple[str, Mapping[str, str]]:
        return searchable(self.git, self.tree, self.absent, lambda path: self.text(path) if self._fits(path) else "")

    def _fits(self, path: str) -> bool:
        return path in self.files and self.files[path].size <= MAX_FILE_BYTES

    def _grep(self, patterns: Sequence[str], options: list[str], specs: list[str], limit: int, seconds: float) -> bytes:
        tree, env = self._searchable
        grep = ("grep", "-I", "-n", "-z", "--no-color", "--no-textconv", "--full-name")
        return run_git(
            [*grep, *options, "-f", "-", tree, "--", *specs],
            cwd=self.git.empty,
            env=env,
            stdin="\n".join(filter(None, patterns)).encode(errors="replace"),
            ok=(0, 1),
            limit=limit,
            timeout=seconds,
        )

    def _matches(self, output: bytes) -> Iterator[Match]:
        position = 0
        while found := _MATCH.match(output, position):
            path, position = decode_path(found[1][len(self.tree) + 1 :]), found.end()
            number, text = int(found[2]), found[3].decode(errors="replace").removesuffix("\r")
            if (is_notebook(path) or not text.isascii()) and self._fits(path):
                text = "".join(self.lines(path)[number - 1 : number])
            if path in self.files and (text or not is_notebook(path)):
                yield Match(path, number, text)
