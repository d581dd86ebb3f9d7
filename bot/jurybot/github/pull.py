"""A pull request, and who may write to its repository."""

from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field

from jurybot.errors import InputError
from jurybot.github.client import GitHubError, Hub

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
"""Nothing else is ever handed to git as a commit."""


class Account(BaseModel):
    login: str
    type: str = "User"


class Repository(BaseModel):
    full_name: str
    private: bool = False
    default_branch: str = ""


class Tip(BaseModel):
    sha: Sha
    repo: Repository | None = None


class Label(BaseModel):
    name: str


class Pull(BaseModel):
    """As the REST API and events give it."""

    number: int
    title: str = ""
    body: str | None = None
    state: str = "open"
    draft: bool = False
    user: Account | None = None
    labels: list[Label] = []
    head: Tip
    base: Tip

    @property
    def private(self) -> bool:
        return bool(self.base.repo and self.base.repo.private)

    @property
    def untrusted(self) -> bool:
        """Whether GitHub gives its `pull_request` runs no secrets and a read-only token."""
        names = {tip.repo and tip.repo.full_name for tip in (self.head, self.base)}
        return len(names) > 1 or bool(self.user and self.user.login == "dependabot[bot]")


class _Commit(BaseModel):
    sha: Sha


class _Comparison(BaseModel):
    merge_base_commit: _Commit


class _Visibility(BaseModel):
    private: bool


class _Access(BaseModel):
    permission: str


def read_pull(hub: Hub, number: int) -> Pull:
    try:
        return hub.get(Pull, f"/pulls/{number}", f"read pull request {number}")
    except GitHubError as error:
        if error.status != 404:
            raise
        whom = "this token" if hub.site.token else "anyone without `GITHUB_TOKEN`"
        raise InputError(f"{hub.site.repository} has no pull request {number} that {whom} can see.") from error


def merge_base(hub: Hub, base: str, head: str) -> str:
    """GitHub's own, so that the diff is the one it shows, and no history has to be fetched."""
    return hub.get(_Comparison, f"/compare/{base}...{head}", "find the merge base", per_page=1).merge_base_commit.sha


def can_write(hub: Hub, login: str) -> bool:
    try:
        access = hub.get(_Access, f"/collaborators/{quote(login, safe='')}/permission", f"check the access of {login}")
    except GitHubError as error:
        if error.status != 404:
            raise
        return False
    return access.permission in ("admin", "write")


def is_private(hub: Hub) -> bool:
    return hub.get(_Visibility, "", "read the repository").private
