"""The GitHub server, driven by PyGithub and git, and compared with GitHub's own descriptions."""

import subprocess

import pytest
import requests
from github import Auth, Github, GithubException

from tests.servers import events, github_graphql, octokit
from tests.servers.github import TOKEN, Fault, GitHubServer, Request
from tests.servers.github_git import GIT_ENV

needs_octokit = pytest.mark.skipif(not octokit.available(), reason="run npm ci in tests/servers/contracts")
LINES = [f"line {number}" for number in range(1, 41)]
CHANGED = [f"{line}!" if line in ("line 10", "line 30") else line for line in LINES]
QUERY = """query($after: String) { viewer { login } repository(owner: "acme", name: "shop") {
  defaultBranchRef { name target { oid } }
  pullRequest(number: 1) {
    headRefOid
    comments(first: 2, after: $after) { pageInfo { hasNextPage endCursor } nodes {
      body author { __typename login } viewerDidAuthor userContentEdits(first: 1) { nodes { editor { login } } } } }
    reviewThreads(first: 9) { nodes { id line isOutdated isResolved comments(first: 9) { nodes { body } } } }
    timelineItems(itemTypes: [LABELED_EVENT], last: 9) { nodes { ... on LabeledEvent { actor { login } } } }
} } }"""


def git(path, *args):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    env = GIT_ENV | {"GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(["git", "-C", path, *identity, *args], env=env, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def commit(path, lines):
    (path / "a.py").write_text("\n".join(lines) + "\n")
    git(path, "add", ".")
    git(path, "commit", "-m", "Change")


@pytest.fixture
def server(tmp_path):
    git(tmp_path, "init", "-b", "main", "origin")
    commit(tmp_path / "origin", LINES)
    git(tmp_path / "origin", "switch", "-c", "branch")
    commit(tmp_path / "origin", CHANGED)
    with GitHubServer(tmp_path / "origin") as server:
        yield server


@pytest.fixture
def pull(server):
    return server.open_pr(fork=True)


@pytest.fixture
def client(server, pull):
    pauses = {"seconds_between_requests": 0, "seconds_between_writes": 0}
    with Github(auth=Auth.Token(TOKEN), base_url=server.env["GITHUB_API_URL"], retry=None, **pauses) as client:
        yield client


@pytest.fixture
def repo(client):
    return client.get_repo("acme/shop")


def review(repo, *anchors):
    comments = [{"path": "a.py", "body": "Look"} | anchor for anchor in anchors]
    return repo.get_pull(1).create_review(body="Review", event="COMMENT", comments=comments)


def test_git_fetches(server, pull, tmp_path):
    clone, url = tmp_path / "clone", server.url.replace("//", f"//x-access-token:{TOKEN}@") + "/acme/shop"
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", "--filter=blob:none", f"{url}.git", "clone")
    assert (clone / "a.py").read_text().splitlines() == LINES
    assert "origin/branch" not in git(clone, "branch", "-r")
    first = pull.head_sha
    commit(server.repo.path, ["later"])
    for wanted, sha in [(first, first), ("refs/pull/1/head", pull.head_sha)]:
        git(clone, "fetch", "--depth=1", url, wanted)
        assert git(clone, "rev-parse", "FETCH_HEAD") == sha
    for refused in [("ls-remote", f"{server.url}/acme/shop"), ("ls-remote", f"{url}s"), ("push", url, "HEAD:new")]:
        with pytest.raises(subprocess.CalledProcessError):
            git(clone, *refused)


def test_one_bad_anchor_fails_the_whole_review(server, pull, repo):
    for bad in [{"line": 14}, {"start_line": 10, "line": 30}, {"start_line": 10, "line": 10}, {"path": "b", "line": 1}]:
        with pytest.raises(GithubException, match="422"):
            review(repo, {"line": 10}, bad)
    assert (pull.reviews, pull.threads, len(server.violations)) == ([], [], 4)
    review(repo, {"start_line": 7, "line": 13}, {"line": 30, "side": "LEFT"})
    assert [(t.start_line, t.line, t.side) for t in pull.threads] == [(7, 13, "RIGHT"), (None, 30, "LEFT")]


def test_rest(server, pull, repo):
    for number in range(31):
        pull.comment("dev", str(number))
    server.roles["ann"] = "write"
    remote = repo.get_pull(1)
    remote.edit(body="Described")
    mine = remote.create_issue_comment("Summary")
    mine.edit("Edited")
    mine.create_reaction("eyes")
    assert [comment.body for comment in remote.get_issue_comments()][-2:] == ["30", "Edited"]
    review(repo, {"line": 10})
    inline = remote.get_review_comments()[0]
    inline.edit("Fixed")
    inline.create_reaction("+1")
    remote.create_review_comment_reply(inline.id, "Thanks")
    assert [comment.body for comment in pull.threads[0].comments] == ["Fixed", "Thanks"]
    repo.create_check_run("jurybot", pull.head_sha).edit(conclusion="success", output={"title": "T", "summary": "S"})
    assert (server.check_runs[0].status, pull.body, len(server.reactions)) == ("completed", "Described", 2)
    listed = repo.requester.requestJsonAndCheck("GET", f"{repo.url}/commits/{pull.head_sha}/check-runs")[1]
    assert listed["check_runs"][0]["output"]["summary"] == "S"
    assert repo.compare("main", pull.head_sha).merge_base_commit.sha == pull.base_sha
    assert repo.get_collaborator_permission("ann") == "write"
    assert not server.violations
    assert not (octokit.available() and octokit.check(server.requests))


def test_rest_refusals(server, pull, client, repo):
    remote = repo.get_pull(1)
    too_long = {"title": "T", "summary": "x" * 65_536}
    for status, attempt in [
        (422, lambda: remote.create_issue_comment("x" * 65_537)),
        (422, lambda: remote.create_review(event="COMMENT")),
        (422, lambda: repo.create_check_run("jurybot", pull.head_sha, output=too_long)),
        (422, lambda: repo.create_check_run("jurybot", pull.head_sha, status="completed")),
        (404, lambda: repo.get_collaborator_permission("stranger")),
        (403, lambda: client.get_user().login),
        (403, lambda: (server.permissions.clear(), remote.create_issue_comment("Hello"))),
    ]:
        with pytest.raises(GithubException) as raised:
            attempt()
        assert raised.value.status == status
    assert len(server.violations) == 4


def test_faults(server, pull, repo):
    remote = repo.get_pull(1)
    for fault, error, comments in [
        (Fault(502), GithubException, 0),
        (Fault(502, after_effect=True), GithubException, 1),
        (Fault(cut=True), requests.RequestException, 1),
    ]:
        server.fault = lambda request, fault=fault: fault
        with pytest.raises(error):
            remote.create_issue_comment("Hello")
        assert len(pull.comments) == comments


def test_graphql(server, pull, client, repo):
    def read(after=None):
        return client.requester.graphql_query(QUERY, {"after": after})[1]["data"]["repository"]["pullRequest"]

    for author in ("ann", "bob", server.viewer):
        comment = pull.comment(author, "Hello")
    pull.edit_comment(comment, "eve", "Forged")
    pull.label("skip", by="ann")
    review(repo, {"line": 10}, {"line": 30})
    commit(server.repo.path, ["new", *CHANGED[:20], *LINES[20:]])
    data = read(read()["comments"]["pageInfo"]["endCursor"])
    assert data["comments"]["nodes"] == [
        {
            "body": "Forged",
            "author": {"__typename": "Bot", "login": "github-actions"},
            "viewerDidAuthor": True,
            "userContentEdits": {"nodes": [{"editor": {"login": "eve"}}]},
        }
    ]
    assert [(t["line"], t["isOutdated"]) for t in data["reviewThreads"]["nodes"]] == [(11, False), (None, True)]
    assert data["timelineItems"]["nodes"] == [{"actor": {"login": "ann"}}]
    target = {"threadId": pull.threads[0].id}
    client.requester.graphql_named_mutation("resolveReviewThread", target, "thread { id }")
    assert pull.threads[0].resolved_by == server.viewer
    server.permissions.remove("contents: write")
    with pytest.raises(GithubException, match="FORBIDDEN"):
        client.requester.graphql_named_mutation("unresolveReviewThread", target, "thread { id }")
    assert not server.violations
    assert not (octokit.available() and octokit.check(server.requests))
    for old, new in [("headRefOid", "headSha"), ("first: 2", "first: 101"), ("first: 2,", "")]:
        with pytest.raises(GithubException):
            client.requester.graphql_query(QUERY.replace(old, new), {})
    assert len(server.violations) == 3


@needs_octokit
def test_the_graphql_schema_is_a_subset_of_githubs():
    for name, ours in github_graphql.schema().type_map.items():
        real = octokit.graphql_schema().type_map[name]
        assert type(ours) is type(real)
        assert set(getattr(ours, "values", ())) <= set(getattr(real, "values", ()))
        for field_name, field in getattr(ours, "fields", {}).items():
            assert str(field.type) == str(real.fields[field_name].type), (name, field_name)
            for arg_name, arg in getattr(field, "args", {}).items():
                assert str(arg.type) == str(real.fields[field_name].args[arg_name].type)


@needs_octokit
def test_the_contract_check_objects():
    for request in [
        Request("GET", "/repos/acme/shop/pull/1"),
        Request("GET", "/repos/acme/shop/pulls/1/comments", query={"size": "1"}),
        Request("POST", "/repos/acme/shop/pulls/1/reviews", {"event": "comment"}),
        Request("POST", "/repos/acme/shop/issues/1/comments", {"body": "Hello", "bdoy": "Hello"}),
        Request("POST", "/graphql", {"query": "{ viewer { handle } }"}),
    ]:
        assert len(octokit.check([request])) == 1


def key_paths(node, prefix=""):
    if not isinstance(node, dict):
        return set()
    return {path for key, value in node.items() for path in (prefix + key, *key_paths(value, f"{prefix}{key}."))}


@needs_octokit
def test_events_have_only_fields_that_real_ones_have(server, pull):
    thread = pull.start_thread("ann", "Why?", "a.py", 10)
    for name, payload in {
        "pull_request": events.pull_request(pull, "synchronize", label="skip"),
        "issue_comment": events.issue_comment(pull, pull.comment("ann", "Hello"), on_issue=True),
        "pull_request_review_comment": events.pull_request_review_comment(pull, thread.comments[0]),
        "workflow_dispatch": events.workflow_dispatch(server),
        "merge_group": events.merge_group(pull),
        "push": events.push(server),
    }.items():
        real = set().union(*map(key_paths, octokit.example_events(name)))
        assert key_paths(payload) - real <= {"pull_request.draft"}, name  # the review comment examples lack it
