"""GitHub's REST and webhook representations of the stored objects."""

import zlib
from urllib.parse import quote


def api_url(repo):
    return f"{repo.server.url}/api/v3/repos/{repo.name}"


def user(login):
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if login.endswith("[bot]") else "User"}


def repository(repo, fork_owner=None):
    owner, name = repo.name.split("/")
    owner = fork_owner or owner
    return {
        "id": zlib.crc32(f"{owner}/{name}".encode()),
        "name": name,
        "full_name": f"{owner}/{name}",
        "owner": user(owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "fork": bool(fork_owner),
        "default_branch": repo.default_branch,
        "url": f"{repo.server.url}/api/v3/repos/{owner}/{name}",
        "html_url": f"{repo.server.url}/{owner}/{name}",
        "clone_url": f"{repo.server.url}/{owner}/{name}.git",
    }


def commit(repo, sha):
    return {"sha": sha, "url": f"{api_url(repo)}/commits/{sha}"}


def _shared_with_issue(pull):
    return {
        "id": pull.number,
        "number": pull.number,
        "html_url": pull.url,
        "state": pull.state,
        "title": pull.title,
        "body": pull.body or None,
        "draft": pull.draft,
        "user": user(pull.author),
        "labels": [{"name": name} for name in pull.labels],
    }


def issue(pull):
    links = {"url": f"{api_url(pull.repo)}/pulls/{pull.number}", "html_url": pull.url}
    return _shared_with_issue(pull) | {"url": f"{api_url(pull.repo)}/issues/{pull.number}", "pull_request": links}


def pull_request(pull):
    head_repo = repository(pull.repo, pull.author if pull.fork else None)
    return _shared_with_issue(pull) | {
        "node_id": f"PR_{pull.number}",
        "url": f"{api_url(pull.repo)}/pulls/{pull.number}",
        "issue_url": f"{api_url(pull.repo)}/issues/{pull.number}",
        "head": {"ref": pull.head, "sha": pull.head_sha, "repo": head_repo},
        "base": {"ref": pull.base, "sha": pull.base_sha, "repo": repository(pull.repo)},
    }


def _comment(comment):
    return {
        "id": comment.id,
        "user": user(comment.author),
        "body": comment.body,
        "author_association": "CONTRIBUTOR",  # whatever their role: it is not a permission
        "created_at": comment.created_at,
        "updated_at": comment.edits[-1][1] if comment.edits else comment.created_at,
    }


def issue_comment(pull, comment):
    return _comment(comment) | {
        "node_id": f"IC_{comment.id}",
        "url": f"{api_url(pull.repo)}/issues/comments/{comment.id}",
        "html_url": f"{pull.url}#issuecomment-{comment.id}",
        "issue_url": f"{api_url(pull.repo)}/issues/{pull.number}",
    }


def review_comment(pull, thread, comment):
    start_line, line = pull.current_lines(thread)
    parent = {} if comment is thread.comments[0] else {"in_reply_to_id": thread.comments[0].id}
    return {
        **_comment(comment),
        **parent,
        "node_id": f"PRRC_{comment.id}",
        "url": f"{api_url(pull.repo)}/pulls/comments/{comment.id}",
        "html_url": f"{pull.url}#discussion_r{comment.id}",
        "pull_request_url": f"{api_url(pull.repo)}/pulls/{pull.number}",
        "pull_request_review_id": thread.review_id,
        "path": thread.path,
        "side": thread.side,
        "line": line,
        "start_line": start_line,
        "original_line": thread.line,
        "original_commit_id": thread.commit_id,
    }


def review(pull, review):
    return {
        "id": review.id,
        "node_id": f"PRR_{review.id}",
        "user": user(review.author),
        "body": review.body,
        "state": review.state,
        "commit_id": review.commit_id,
        "html_url": f"{pull.url}#pullrequestreview-{review.id}",
        "pull_request_url": f"{api_url(pull.repo)}/pulls/{pull.number}",
    }


def check_run(repo, run):
    copied = ("id", "name", "head_sha", "status", "conclusion", "external_id", "details_url")
    output = {"title": run.title, "summary": run.summary, "text": run.text, "annotations_count": len(run.annotations)}
    return {name: getattr(run, name) for name in copied} | {
        "url": f"{api_url(repo)}/check-runs/{run.id}",
        "html_url": f"{repo.server.url}/{repo.name}/runs/{run.id}",
        "app": {"slug": repo.server.viewer.removesuffix("[bot]")},
        "output": output,
    }


def permission(repo, login, role):
    level = {"maintain": "write", "triage": "read"}.get(role, role)
    profile = user(login) | {"url": f"{repo.server.url}/api/v3/users/{quote(login)}"}
    return {"permission": level, "role_name": role, "user": profile}
