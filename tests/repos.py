"""Small real git repositories."""

import os
import subprocess

IDENTITY = {
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.invalid",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.invalid",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "main")

    def git(self, *args):
        command = ["git", "-c", "maintenance.auto=false", "-c", "core.fsync=none", *args]
        done = subprocess.run(command, cwd=self.path, env=os.environ | IDENTITY, capture_output=True, check=True)
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Writes text or bytes by path; None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def branch(self, name="feature"):
        self.git("checkout", "-q", "-b", name)

    def change(self, before, after, message="Change"):
        """Commits `before` to main, and `after` to a new branch."""
        self.commit(before, "Start")
        self.branch()
        return self.commit(after, message)
