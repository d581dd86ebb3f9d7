"""Reads a `/jurybot` comment. Pure."""

import re
from collections.abc import Collection
from dataclasses import dataclass

MAX_REASON_CHARS = 300

_COMMAND = re.compile(r"\s*/jurybot[:,]?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_IDS = re.compile(r"(?:`?F\d{1,6}\b`?[\s,]*)*", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    name: str
    """`help`, `dismiss`, or a workflow."""
    text: str = ""
    """The question, request or reason."""
    full: bool = False
    provider: str = ""
    ids: tuple[str, ...] = ()


def command_text(comment: str) -> str | None:
    """What follows `/jurybot`, if the comment begins with it. Quoting a command does not give it."""
    match = _COMMAND.fullmatch(comment.replace("\r\n", "\n"))
    return (match[1] or "").strip() if match else None


def _split(text: str) -> tuple[str, str]:
    word, rest = [*text.split(None, 1), "", ""][:2]
    return word.lower().rstrip(".,:!?"), rest


def parse_command(text: str, workflows: Collection[str]) -> Command:
    word, rest = _split(text)
    # Words on the command's own line make it a request, as in "review the locking" or "help me see why".
    extra = set(re.findall(r"\w+", text.split("\n")[0].lower())[1:]) - {"please", "again", "this"}
    if not text or (word == "help" and not extra):
        return Command("help")
    if word == "review" and extra <= {"full"}:
        return Command("review", full=bool(extra))
    if word == "dismiss":
        ids = _IDS.match(rest)
        assert ids
        reason = " ".join(rest[ids.end() :].lstrip(":-–— ").split())[:MAX_REASON_CHARS]
        return Command("dismiss", reason, ids=tuple(re.findall(r"F\d+", ids[0].upper())))
    if word == "ask":
        provider, question = _split(rest)
        return Command("ask", question, provider=provider)
    return Command(word, rest) if word in workflows and word != "review" else Command("do", text)
