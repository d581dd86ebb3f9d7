"""Writes comments, each of them once."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from jurybot.github.client import Hub
from jurybot.github.history import History, Thread, read_history

NEEDS = "pull-requests: write"

_RESOLVE = "mutation Resolve($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"


class _Done(BaseModel):
    pass


def keep_comment(hub: Hub, number: int, history: History, marker: str, body: str, thread: Thread | None = None) -> None:
    """Makes our comment with that marker read `body`, on the pull request or as a reply in a thread."""
    what = "post the comment"
    existing = history.own(marker, thread)
    if existing:
        if existing.body != body:
            hub.put("PATCH", f"/{'pulls' if thread else 'issues'}/comments/{existing.id}", {"body": body}, what, NEEDS)
        return

    def landed() -> bool:
        now = read_history(hub, number)
        return now.own(marker, thread and now.thread_of(thread.comments[0].id)) is not None

    path = f"/pulls/{number}/comments/{thread.comments[0].id}/replies" if thread else f"/issues/{number}/comments"
    hub.create(path, {"body": body}, what, NEEDS, landed)


def post_review(hub: Hub, number: int, head: str, text: str, comments: Sequence[Mapping[str, str | int]]) -> None:
    """Inline comments as one review, pinned to `head`. It comments, and never approves."""

    def landed() -> bool:
        return read_history(hub, number).began_thread(str(comments[0]["body"]))

    review = {"commit_id": head, "event": "COMMENT", "body": text, "comments": list(comments)}
    hub.create(f"/pulls/{number}/reviews", review, "post the inline comments", NEEDS, landed)


def edit_inline(hub: Hub, comment_id: int, body: str) -> None:
    hub.put("PATCH", f"/pulls/comments/{comment_id}", {"body": body}, "update an inline comment", NEEDS)


def resolve_thread(hub: Hub, thread: Thread) -> None:
    hub.graphql(_Done, _RESOLVE, {"id": thread.id}, "resolve a thread", "contents: write")


def react(hub: Hub, comment_id: int, *, in_thread: bool) -> None:
    path = f"/{'pulls' if in_thread else 'issues'}/comments/{comment_id}/reactions"
    hub.put("POST", path, {"content": "eyes"}, "acknowledge the command", NEEDS)
