"""Asks git for the difference between two trees, and parses it."""

import re
from typing import Literal

from jurybot.errors import JurybotError
from jurybot.repo.change import FileChange, Hunk, Line
from jurybot.repo.git import Git, GitError, OutputTooLargeError

MAX_FILES = 10_000
MAX_DIFF_BYTES = 64 * 1024 * 1024
MAX_DIFF_LINES = 1_000_000

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_STATUS: dict[str, Literal["added", "deleted", "modified", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}
_SPECIAL: dict[str, Literal["symlink", "submodule"]] = {"120000": "symlink", "160000": "submodule"}
_OPTIONS = (
    *("-r", "-z", "--raw", "--patch", "--unified=3", "--find-renames", "-l2000", "--no-color", "--no-ext-diff"),
    *("--no-textconv", "--diff-algorithm=myers", "--indent-heuristic", "--ignore-submodules=none"),
)


class ChangeTooLargeError(JurybotError):
    def __init__(self, limit: str) -> None:
        super().__init__(f"The change is past the limit of {limit}; review it in smaller ranges.")


def decode_path(name: bytes) -> str:
    """A name that is not UTF-8 keeps its odd bytes as escapes, so that it stays distinct and printable."""
    return name.decode(errors="backslashreplace")


def read_diff(git: Git, base: str, head: str) -> tuple[FileChange, ...]:
    if git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head).count(b"\0") > MAX_FILES:
        raise ChangeTooLargeError(f"{MAX_FILES:,} files")
    try:
        output = git.run("diff-tree", *_OPTIONS, base, head, limit=MAX_DIFF_BYTES)
    except OutputTooLargeError as error:
        raise ChangeTooLargeError(f"{MAX_DIFF_BYTES // 2**20} MiB of diff") from error
    if output.count(b"\n") > MAX_DIFF_LINES:
        raise ChangeTooLargeError(f"{MAX_DIFF_LINES:,} lines of diff")
    return parse_diff(output)


def parse_diff(output: bytes) -> tuple[FileChange, ...]:
    """Parses `--raw --patch -z`. Names come from the raw records, where they are never quoted."""
    raw, _, patch = output.partition(b"\0\0")
    fields = iter(raw.rstrip(b"\0").split(b"\0") if raw else ())
    patches = iter((b"\n" + patch).split(b"\ndiff --git ")[1:])
    files = []
    try:
        for record in fields:
            old_mode, new_mode, _, _, letters = record[1:].decode().split()
            old_path = decode_path(next(fields))
            path = decode_path(next(fields)) if letters[0] == "R" else old_path
            status = _STATUS.get(letters[0], "modified")
            text = next(patches)
            if letters[0] == "T":
                # A change of type is printed as a removal and an addition. Keep the side that is an ordinary file.
                addition = next(patches)
                status = "deleted" if new_mode in _SPECIAL else "added"
                text = text if status == "deleted" else addition
            special = _SPECIAL.get(old_mode if status == "deleted" else new_mode)
            header, _, body = text.partition(b"\n@@ ")
            kind = special or ("binary" if b"\nBinary files " in header else "text")
            hunks = _parse_hunks("@@ " + body.decode(errors="replace")) if body and kind == "text" else ()
            files.append(FileChange(path, old_path, status, kind, old_mode, new_mode, hunks))
    except StopIteration:
        raise GitError("git printed a diff that ends too early.") from None
    return tuple(files)


def _parse_hunks(body: str) -> tuple[Hunk, ...]:
    hunks = []
    for text in re.split(r"\n(?=@@ )", body):
        first, *rest = text.split("\n")
        header = _HUNK_HEADER.match(first)
        if not header:
            raise GitError("git printed a hunk header that cannot be read.")
        old_start, old_count, new_start, new_count = (int(number or 1) for number in header.groups())
        old, new = old_start, new_start
        lines = []
        for line in rest:
            mark, content = line[:1], line[1:].removesuffix("\r")
            if mark == "+":
                lines.append(Line("+", None, new, content))
            elif mark == "-":
                lines.append(Line("-", old, None, content))
            elif mark == " ":
                lines.append(Line(" ", old, new, content))
            old += mark in ("-", " ")
            new += mark in ("+", " ")
        hunks.append(Hunk(old_start, old_count, new_start, new_count, tuple(lines)))
    return tuple(hunks)
