"""A hosted repository: its refs and diffs, and git's smart HTTP protocol."""

import os
import re
import subprocess
from pathlib import Path

HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
MIRROR_CONFIG = """\
[core]
    bare = true
[uploadpack]
    allowAnySHA1InWant = true
    allowFilter = true
"""
# Captured at import, since tests empty or replace the environment of the product.
GIT_ENV = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Repo:
    """Serves the repository at `path` without writing to it: fetches go through a mirror that borrows its objects."""

    def __init__(self, server, name, path, private, mirror):
        self.server, self.name, self.path, self.private, self.mirror = server, name, Path(path), private, mirror
        self.pulls = {}
        branches = self.branches()
        usual = [branch for branch in ("main", "master") if branch in branches]
        self.default_branch = usual[0] if usual else self.git("branch", "--show-current") or "main"

    def git(self, *args, may_fail=False):
        done = subprocess.run(["git", "-C", self.path, *args], env=GIT_ENV, capture_output=True)
        if done.returncode and not may_fail:
            raise RuntimeError(f"git {' '.join(args)}: {done.stderr.decode()}")
        return done.stdout.decode(errors="replace").rstrip("\n")

    def sha(self, ref):
        """The commit that `ref` names, or None."""
        return self.git("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}", may_fail=True) or None

    def merge_base(self, one, other):
        return self.git("merge-base", one, other, may_fail=True) or None

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").splitlines()

    def hunks(self, old, new, path, context):
        """The `(old lines, new lines)` ranges of each hunk of a file, or None if it did not change."""
        fields = iter(self.git("diff", "--name-status", "-z", "-M", old, new).split("\0")[:-1])
        for status in fields:
            names = [next(fields) for _ in range(2 if status.startswith("R") else 1)]
            if names[-1] == path:
                patch = self.git("--literal-pathspecs", "diff", "-M", f"-U{context}", old, new, "--", *names)
                return [(_lines(a, b), _lines(c, d)) for a, b, c, d in HUNK.findall(patch)]
        return None

    def follow(self, path, line, old, new):
        """Where a line of one commit is in another, or None if it was changed."""
        hunks = self.hunks(old, new, path, context=0) or [] if old != new else []
        if any(line in before for before, _ in hunks):
            return None
        return line + sum(len(after) - len(before) for before, after in hunks if before.start < line)

    def refresh_mirror(self):
        source = self.path / self.git("rev-parse", "--git-common-dir")
        hidden = {f"refs/heads/{pull.head}" for pull in self.pulls.values() if pull.fork}
        listing = self.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
        refs = [line for line in listing.splitlines() if line.split(" ", 1)[1] not in hidden]
        refs += [f"{pull.head_sha} refs/pull/{number}/head" for number, pull in self.pulls.items()]
        files = {
            "HEAD": f"ref: refs/heads/{self.default_branch}\n",
            "config": MIRROR_CONFIG,
            "objects/info/alternates": f"{source.resolve() / 'objects'}\n",
            "packed-refs": "".join(f"{ref}\n" for ref in refs),
        }
        if (source / "shallow").exists():
            files["shallow"] = (source / "shallow").read_text()
        for folder in ("refs", "objects/info"):
            (self.mirror / folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():  # replaced whole, since another fetch may be reading
            (self.mirror / "draft").write_text(text)
            (self.mirror / "draft").replace(self.mirror / name)

    def serve_fetch(self, exchange, tail):
        env = GIT_ENV | {
            "GIT_PROJECT_ROOT": str(self.mirror.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": exchange.headers.get("git-protocol", ""),
            "PATH_INFO": f"/{self.mirror.name}/{tail}",
            "REQUEST_METHOD": exchange.command,
            "QUERY_STRING": exchange.query_string,
            "CONTENT_TYPE": exchange.headers.get("content-type", ""),
            "CONTENT_LENGTH": str(len(exchange.payload)),
            "HTTP_CONTENT_ENCODING": exchange.headers.get("content-encoding", ""),
        }
        # A refused fetch exits with an error, but its output is still what the client must see.
        done = subprocess.run(["git", "http-backend"], env=env, input=exchange.payload, capture_output=True)
        head, separator, body = done.stdout.partition(b"\r\n\r\n")
        if not separator:
            raise RuntimeError(f"git http-backend: {done.stderr.decode()}")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        exchange.send(int(headers.get("Status", "200")[:3]), body, headers.get("Content-Type", "text/plain"))


def _lines(start, count):
    return range(int(start), int(start) + int(count or 1))
