"""What an event asks of Jurybot. Pure."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import AliasPath, BaseModel, Field, ValidationError

from jurybot.action.commands import command_text
from jurybot.errors import InputError
from jurybot.github.pull import Account, Pull, Sha

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Ignored:
    why: str


@dataclass(frozen=True)
class Pushed:
    """A pull request was opened or changed."""

    pull: Pull
    before: str
    restricted: bool
    """The run has no secrets, and probably a read-only token."""


@dataclass(frozen=True)
class Commented:
    number: int
    comment_id: int
    in_thread: bool
    author: str
    text: str
    """What follows `/jurybot`."""


@dataclass(frozen=True)
class Queued:
    """The merge queue made a commit."""

    head: str


@dataclass(frozen=True)
class Started:
    """A dispatch, a push to a branch, a schedule: anything that names no pull request."""

    before: str = ""


Trigger = Ignored | Pushed | Commented | Queued | Started


class _PullEvent(BaseModel):
    action: str = ""
    before: str = ""
    pull_request: Pull


class _CommentEvent(BaseModel):
    action: str = "created"
    id: int = Field(validation_alias=AliasPath("comment", "id"))
    body: str | None = Field(validation_alias=AliasPath("comment", "body"))
    user: Account = Field(validation_alias=AliasPath("comment", "user"))


class _IssueEvent(BaseModel):
    number: int = Field(validation_alias=AliasPath("issue", "number"))
    pull_request: object = Field(None, validation_alias=AliasPath("issue", "pull_request"))


class _ThreadEvent(BaseModel):
    number: int = Field(validation_alias=AliasPath("pull_request", "number"))


class _QueueEvent(BaseModel):
    action: str = "checks_requested"
    head: Sha = Field(validation_alias=AliasPath("merge_group", "head_sha"))


class _OtherEvent(BaseModel):
    before: Sha | None = None
    deleted: bool = False


def read_event(name: str, payload: bytes) -> Trigger:
    def read(model: type[M]) -> M:
        try:
            return model.model_validate_json(payload)
        except ValidationError as error:
            first = error.errors()[0]
            where = f"`{'.'.join(map(str, first['loc']))}`: " if first["loc"] else ""
            raise InputError(f"The `{name}` event is malformed: {where}{first['msg']}.") from error

    if name in ("pull_request", "pull_request_target"):
        event = read(_PullEvent)
        if event.action == "closed":
            return Ignored("The pull request is closed.")
        return Pushed(event.pull_request, event.before, name == "pull_request" and event.pull_request.untrusted)
    if name == "issue_comment":
        issue = read(_IssueEvent)
        if issue.pull_request is None:
            return Ignored("The comment is on an issue, not on a pull request.")
        return _commented(read(_CommentEvent), issue.number, in_thread=False)
    if name == "pull_request_review_comment":
        return _commented(read(_CommentEvent), read(_ThreadEvent).number, in_thread=True)
    if name == "merge_group":
        queue = read(_QueueEvent)
        return Queued(queue.head) if queue.action == "checks_requested" else Ignored("The merge group has ended.")
    other = read(_OtherEvent)
    if other.deleted:
        return Ignored("The branch was deleted.")
    return Started(other.before if other.before and other.before.strip("0") else "")


def _commented(event: _CommentEvent, number: int, *, in_thread: bool) -> Trigger:
    text = command_text(event.body or "")
    if text is None:
        return Ignored("The comment is not a command.")
    if event.action != "created":
        return Ignored("Only a new comment is a command.")
    if event.user.type == "Bot" or event.user.login.endswith("[bot]"):
        return Ignored("A bot's comment is not a command.")
    return Commented(number, event.id, in_thread, event.user.login, text)
