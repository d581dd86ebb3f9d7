"""What has been said on a pull request: its comments, its threads, and who applied its labels."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AliasPath, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from jurybot.github.client import GitHubError, Hub

MAX_PAGES = 30

_HISTORY = """
query History($owner: String!, $name: String!, $number: Int!, $comments: String, $threads: String) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      headRefOid
      comments(first: 100, after: $comments) {
        pageInfo { hasNextPage endCursor }
        nodes { id fullDatabaseId body url author { __typename login } editor { __typename login } }
      }
      reviewThreads(first: 100, after: $threads) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id isResolved viewerCanResolve resolvedBy { login }
          comments(first: 100) {
            nodes { id fullDatabaseId body url author { __typename login } editor { __typename login } }
          }
        }
      }
    }
  }
}"""
_LABELINGS = """
query Labelings($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {
        nodes { ... on LabeledEvent { actor { __typename login } label { name } } }
      }
    }
  }
}"""
_REVISIONS = """
query Revisions($id: ID!) {
  node(id: $id) {
    ... on IssueComment { userContentEdits(first: 50) { nodes { diff editor { __typename login } } } }
  }
}"""

N = TypeVar("N")


def _login(actor: Any) -> str:
    """As REST spells it: an app's name ends in `[bot]`, which no person's can. A deleted account has none."""
    if not isinstance(actor, dict):
        return ""
    login = str(actor.get("login"))
    return login.removesuffix("[bot]") + "[bot]" if actor.get("__typename") == "Bot" else login


Login = Annotated[str, BeforeValidator(_login)]


class _Node(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)


class _PageInfo(_Node):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Page(_Node, Generic[N]):
    nodes: list[N]
    page_info: _PageInfo = Field(default_factory=_PageInfo)


class Comment(_Node):
    node_id: str = Field(alias="id")
    id: int = Field(alias="fullDatabaseId")
    body: str
    url: str
    author: Login
    editor: Login = ""
    """Who edited it last."""


class Thread(_Node):
    id: str
    is_resolved: bool
    viewer_can_resolve: bool
    resolved_by: Login = ""
    comments: list[Comment] = Field(validation_alias=AliasPath("comments", "nodes"))


class _History(_Node):
    viewer: Login
    head: str = Field(validation_alias=AliasPath("repository", "pullRequest", "headRefOid"))
    comments: _Page[Comment] = Field(validation_alias=AliasPath("repository", "pullRequest", "comments"))
    threads: _Page[Thread] = Field(validation_alias=AliasPath("repository", "pullRequest", "reviewThreads"))


class _Labeling(_Node):
    actor: Login
    label: str = Field(validation_alias=AliasPath("label", "name"))


class _Labelings(_Node):
    events: list[_Labeling] = Field(validation_alias=AliasPath("repository", "pullRequest", "timelineItems", "nodes"))


class Revision(_Node):
    editor: Login
    body: str | None = Field(alias="diff")
    """None if someone has deleted it from the history."""


class _Revisions(_Node):
    newest_first: list[Revision] = Field([], validation_alias=AliasPath("node", "userContentEdits", "nodes"))


@dataclass(frozen=True)
class History:
    viewer: str
    """Whose token this is."""
    head: str
    comments: tuple[Comment, ...]
    threads: tuple[Thread, ...]

    def own(self, marker: str, thread: Thread | None = None) -> Comment | None:
        """A comment is ours by its author and its marker together, since anyone can write the marker."""
        ours = [c for c in (thread.comments if thread else self.comments) if c.author == self.viewer]
        return next((comment for comment in ours if comment.body.lstrip().startswith(marker)), None)

    def began_thread(self, body: str) -> bool:
        """Whether we have already posted this inline comment."""
        firsts = (thread.comments[0] for thread in self.threads)
        return body.replace("\r", "") in {c.body.replace("\r", "") for c in firsts if c.author == self.viewer}

    def thread_of(self, comment_id: int) -> Thread | None:
        return next((t for t in self.threads if any(comment.id == comment_id for comment in t.comments)), None)


def _place(hub: Hub, number: int) -> dict[str, Any]:
    owner, name = hub.site.repository.split("/")
    return {"owner": owner, "name": name, "number": number}


def read_history(hub: Hub, number: int) -> History:
    what = "read the pull request's comments"
    comments: list[Comment] = []
    threads: list[Thread] = []
    cursors: dict[str, str | None] = {"comments": None, "threads": None}
    for _ in range(MAX_PAGES):
        page = hub.graphql(_History, _HISTORY, _place(hub, number) | cursors, what, "pull-requests: write")
        comments += page.comments.nodes
        threads += [thread for thread in page.threads.nodes if thread.comments]
        ends = {"comments": page.comments.page_info, "threads": page.threads.page_info}
        if not any(end.has_next_page for end in ends.values()):
            return History(page.viewer, page.head, tuple(comments), tuple(threads))
        cursors = {name: end.end_cursor or cursors[name] for name, end in ends.items()}
    raise GitHubError(what, f"there are more than {MAX_PAGES * 100:,}", status=413)


def who_applied(hub: Hub, number: int, label: str) -> str:
    events = hub.graphql(_Labelings, _LABELINGS, _place(hub, number), "see who applied the label").events
    return next((event.actor for event in reversed(events) if event.label == label), "")


def revisions(hub: Hub, comment: Comment) -> list[Revision]:
    """Newest first."""
    return hub.graphql(_Revisions, _REVISIONS, {"id": comment.node_id}, "read a comment's edits").newest_first
