"""Prepares a run on a repository that is on this machine."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from jurybot.engine.workflow import Workflow
from jurybot.journal.folder import DEFAULT_OUTPUT_DIR
from jurybot.repo.git import Git
from jurybot.repo.snapshot import Snapshot
from jurybot.repo.source import Source, select_change, select_tree, trusted_tree
from jurybot.workflows.launch import Launch
from jurybot.workflows.overrides import Overrides
from jurybot.workflows.setup import Setup, load_setup, setting_blobs

Pick = str | Callable[[Setup], Workflow]
"""A workflow's name, or a way to make one from the settings."""


def pick_workflow(pick: Pick, setup: Setup) -> Workflow:
    return setup.workflow(pick) if isinstance(pick, str) else pick(setup)


@dataclass(frozen=True)
class Selection:
    repo: Path = Path()
    base: str | None = None
    head: str | None = None
    output_dir: Path | None = None
    repo_optional: bool = False
    """Outside a repository, work on an empty tree."""


def output_folder(git: Git, given: Path | None) -> Path:
    """The user's own choice may be a symlink. The default, which a checkout could plant, may not."""
    return given.resolve() if given else (git.work_tree or Path()) / DEFAULT_OUTPUT_DIR


@contextlib.contextmanager
def local_launch(pick: Pick, selection: Selection, overrides: Overrides, env: Mapping[str, str]) -> Iterator[Launch]:
    """The repository is open for as long as the block lasts."""
    with Git.open(selection.repo, or_empty=selection.repo_optional) as git:
        trusted = Snapshot(git, trusted_tree(git, selection.base))
        setup = load_setup(trusted, overrides, env)
        workflow = pick_workflow(pick, setup)
        if workflow.reads == "change" or selection.base:
            source = select_change(git, selection.base, selection.head)
        else:
            source = replace(select_tree(git, selection.head), trusted=trusted)
        if not overrides.config:
            setup = replace(setup, notes=(*setup.notes, *_unused_settings(source)))
        yield Launch(workflow, setup, source, overrides=overrides, output_dir=output_folder(git, selection.output_dir))


def _unused_settings(source: Source) -> list[str]:
    own, used = setting_blobs(source.head), setting_blobs(source.trusted)
    # A file that the base branch gained after this branch began is not the user's doing.
    removed = {path for path in used if path not in own and path in source.base.files}
    differing = sorted({path for path in own if own[path] != used.get(path)} | removed)
    if not differing:
        return []
    more = f" and {len(differing) - 1} more" if len(differing) > 1 else ""
    return [
        f"Settings come from the base branch ({source.trusted.tree[:7]}), so your version of {differing[0]}{more} was "
        "not used; try a policy with --config, or committed settings with --base."
    ]
