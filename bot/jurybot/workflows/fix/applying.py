"""Writes a patch into the user's work tree: all of it, or none."""

import os
from pathlib import Path

from jurybot.repo.git import GitError, run_git
from jurybot.repo.overlay import APPLY
from jurybot.repo.snapshot import Snapshot
from jurybot.workflows.fix.patch import Patch


def apply_patch(patch: Patch, made_on: Snapshot, work_tree: Path) -> str:
    """Returns why it was not written, or nothing if it was."""
    env = {"GIT_DIR": str(work_tree / ".git"), "GIT_WORK_TREE": str(work_tree)}

    def is_as_read(path: str) -> bool:
        entry, file = made_on.files.get(path), work_tree / path
        if entry is None:
            return not os.path.lexists(file)
        if file.is_symlink() or not file.is_file():
            return False
        # A file may differ from its blob by a conversion of line endings, or be stored without one.
        flags: list[list[str]] = [[], ["--no-filters"]]
        hashes = (run_git(["hash-object", *each, "--", path], cwd=work_tree, env=env) for each in flags)
        return any(found.decode().strip() == entry.blob for found in hashes)

    paths = dict.fromkeys(path for file in patch.files for path in (file.old_path, file.path))
    try:
        if changed := [path for path in paths if not is_as_read(path)]:
            return f"{', '.join(changed)} changed since the patch was begun, so nothing was written."
        run_git(APPLY, cwd=work_tree, env=env, stdin=patch.text.encode())
    except GitError as error:
        return str(error)
    return ""
