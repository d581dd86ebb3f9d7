"""One commit's files, read from git objects and never from the disk."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pathspec import GitIgnoreSpec

from jurybot.errors import JurybotError
from jurybot.repo.diff import decode_path
from jurybot.repo.git import Git

MAX_FILE_BYTES = 16 * 1024 * 1024
_MAX_SEARCH_BYTES = 64 * 1024 * 1024


class UnreadableError(JurybotError):
    """A path is not an ordinary, visible file of the tree."""


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    blob: str
    size: int


@dataclass(frozen=True, slots=True)
class Match:
    path: str
    line: int
    text: str


def split_lines(text: str) -> list[str]:
    """Lines as git counts them: only a line feed ends one."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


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
        files = {}
        for record in self.git.run("ls-tree", "-r", "-z", "--long", "--full-tree", self.tree).split(b"\0")[:-1]:
            facts, _, name = record.partition(b"\t")
            mode, _, blob, size = facts.decode().split()
            path = decode_path(name)
            if mode.startswith("100") and not self.is_hidden(path):
                # A missing object has no size; reading it reports the fault.
                files[path] = Entry(mode, blob, int(size) if size.isdigit() else 0)
        return files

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
        return self.git.blob(entry.blob)

    def text(self, path: str) -> str:
        return self.read(path).decode("utf-8-sig", errors="replace")

    def lines(self, path: str) -> list[str]:
        """The file's lines, shared between callers: do not change the list."""
        return self._lines(path)

    def search(
        self,
        patterns: Sequence[str],
        *,
        regex: bool = False,
        words: bool = False,
        globs: Sequence[str] = (),
        per_file: int = 50,
        timeout: float = 30,
    ) -> list[Match]:
        """Lines of text files that match any pattern. `globs` are git pathspecs, where `*` also matches `/`."""
        patterns = [pattern for pattern in patterns if pattern]
        if not patterns:
            return []
        output = self.git.run(
            *("grep", "-I", "-n", "-z", "--no-color", "--no-textconv", "--full-name", f"--max-count={per_file}"),
            *("-E" if regex else "-F", *(["-w"] if words else []), "-f", "-", self.tree, "--"),
            *(f":(top){glob}" for glob in globs),
            stdin="\n".join(patterns).encode(errors="replace"),
            ok=(0, 1),
            limit=_MAX_SEARCH_BYTES,
            timeout=timeout,
        )
        matches = []
        position = 0
        while position < len(output):
            name_end = output.index(b"\0", position)
            number_end = output.index(b"\0", name_end + 1)
            line_end = output.index(b"\n", number_end)
            path = decode_path(output[position + len(self.tree) + 1 : name_end])
            if path in self.files:
                text = output[number_end + 1 : line_end].decode(errors="replace").removesuffix("\r")
                matches.append(Match(path, int(output[name_end + 1 : number_end]), text))
            position = line_end + 1
        return matches
