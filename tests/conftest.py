import os

import pytest

from jurybot.repo.git import Git
from jurybot.repo.source import select_change
from tests.repos import Repo

SCRUBBED = (
    "ANTHROPIC",
    "OPENAI",
    "GEMINI",
    "GOOGLE",
    "GITHUB",
    "GH_",
    "INPUT_",
    "JURYBOT",
    "CLAUDE",
    "CODEX",
    "RUNNER",
)


@pytest.fixture(autouse=True)
def scrubbed_environment(monkeypatch, tmp_path_factory):
    """No test can reach a real provider, a real GitHub or the user's own configuration."""
    for name in list(os.environ):
        if name.startswith(SCRUBBED) or name.lower().endswith("_proxy") or name in ("FORCE_COLOR", "NO_COLOR"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture
def source_of(repo):
    """Gives the `Source` of a change from `before` to `after`, or of the repository as it stands."""
    with Git.open(repo.path) as git:

        def build(before=None, after=None):
            if after is not None:
                repo.change(before, after)
            return select_change(git, "main", "HEAD")

        yield build
