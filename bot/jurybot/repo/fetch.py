"""Fetches single commits, without their history, into a repository of the run's own."""

import base64
import time
from dataclasses import dataclass, field

from jurybot.repo.git import Git, GitError, config_env, run_git

_ATTEMPTS = 3
_LEAST_SECONDS = 2
_STALL_SECONDS = 20


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(default="", repr=False)
    ca_file: str = ""

    @property
    def env(self) -> dict[str, str]:
        """The token travels in the environment, where no process list shows it, and to this address only."""
        settings = {
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(_STALL_SECONDS),
        }
        if self.token:
            secret = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
            settings |= {f"http.{self.url}.extraHeader": f"Authorization: Basic {secret}", "credential.helper": ""}
        if self.ca_file:
            settings["http.sslCAInfo"] = self.ca_file
        return config_env(settings)


def fetch(git: Git, remote: Remote, *commits: str, branch: str = "", deadline: float) -> str:
    """Fetches those commit ids, and returns the tip of `branch`, or of the default branch."""
    source = f"refs/heads/{branch}" if branch else "HEAD"
    command = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"]
    command += ["--end-of-options", remote.url, f"+{source}:refs/jurybot/tip", *dict.fromkeys(commits)]
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            seconds = max(_LEAST_SECONDS, deadline - time.monotonic())
            run_git(command, cwd=git.scratch, env=git.env | remote.env, timeout=seconds)
            break
        except GitError:
            if attempt == _ATTEMPTS or time.monotonic() >= deadline:
                raise
    return git.text("rev-parse", "refs/jurybot/tip")
