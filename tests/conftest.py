import functools
import gc
import os
import shutil
from types import SimpleNamespace

import pytest
import typer.main

from jurybot.code.codebase import Codebase
from jurybot.github import client
from jurybot.providers import conversation
from jurybot.repo.git import Git
from jurybot.repo.snapshot import Entry, split_lines
from jurybot.repo.source import select_change
from tests import shop
from tests.command import jurybot
from tests.repos import Repo
from tests.servers import octokit
from tests.servers.github import GitHubServer
from tests.servers.models import ModelServer
from tests.world import World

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
    *("AWS_", "AZURE_", "ACTIONS_", "CLOUD_ML_", "CLOUDSDK_", "GCLOUD_", "GCE_"),
)
# Left alone, each cloud's SDK would ask the machine's metadata server, or run the cloud's own program.
NO_DISCOVERY = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
}
os.environ.update(NO_DISCOVERY)  # Google's reads it on import.


@pytest.fixture(autouse=True)
def scrubbed_environment(monkeypatch, tmp_path_factory):
    """No test can reach a real provider, a real GitHub or the user's own configuration."""
    for name in list(os.environ):
        if name.startswith(SCRUBBED) or name.lower().endswith("_proxy") or name in ("FORCE_COLOR", "NO_COLOR"):
            monkeypatch.delenv(name)
    for name, value in NO_DISCOVERY.items():
        monkeypatch.setenv(name, value)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ".state"))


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


@pytest.fixture
def codebase():
    """Makes a codebase of texts by path, with no git."""

    def make(files):
        return Codebase(
            SimpleNamespace(
                files={path: Entry("100644", text, len(text)) for path, text in files.items()},
                text=files.__getitem__,
                read=lambda path: files[path].encode(),
                lines=lambda path: split_lines(files[path]),
            )
        )

    return make


@pytest.fixture
def models(monkeypatch, request):
    """All three vendors, answering from `models.script`. A request that a real one would refuse fails the test."""
    mark = request.node.get_closest_marker("advisors")
    if mark and not mark.args[0]:
        keyless, usual = {"OPENAI_API_KEY": "", "GEMINI_API_KEY": ""}, ModelServer.env.fget
        monkeypatch.setattr(ModelServer, "env", property(lambda server: usual(server) | keyless))
    monkeypatch.setattr(conversation, "BACKOFF_SECONDS", 0.01)
    with ModelServer(shop.Panel()) as server:
        yield server
    assert not server.violations


@pytest.fixture
def cli(repo, models):
    """Runs a command in `repo`, with all three keys. `env` adds to them, and an empty value unsets one."""

    def run(*arguments, env=None, **more):
        return jurybot(*arguments, **{"cwd": repo.path} | more, env=models.env | (env or {}))

    return run


@pytest.fixture
def review(repo, cli):
    """Reviews the shop's change, or another, under a policy. Gives the run; its `json` is the report."""

    def run(*arguments, policy=None, before=shop.BEFORE, after=shop.AFTER, **more):
        if not repo.git("branch", "--list", "feature"):
            repo.change(before | ({} if policy is None else {".github/jurybot.yml": policy}), after)
        return cli("review", "--format", "json", *arguments, **more)

    return run


@pytest.fixture
def world(repo, models, tmp_path, monkeypatch):
    """`repo` on GitHub. Every request that the product sends is checked against GitHub's own schemas."""
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0.01)
    with GitHubServer(repo.path) as github:
        yield World(repo, models, github, tmp_path / "runner")
    assert not github.violations
    assert not (octokit.available() and octokit.check(github.requests))


@pytest.fixture
def bare_path(tmp_path):
    """A folder for `PATH` that holds git, and no vendor's program that this machine may have."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return folder


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a time limit."""
    return (os.cpu_count() or 1) + 1


def pytest_configure():
    """As the program does: sweeping the SDKs' objects again and again would take a good part of the suite's time."""
    gc.set_threshold(200_000, 50, 100)
    # Typer would build every command anew for each run.
    typer.main.get_command = functools.cache(typer.main.get_command)


def pytest_collection_finish():
    """The SDKs are loaded by now, and hold no garbage."""
    gc.freeze()
