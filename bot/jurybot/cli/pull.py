"""`--pr`: the Action's work, from a terminal."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from jurybot.action.dispatch import on_pull
from jurybot.action.errand import Errand, connect
from jurybot.action.visit import visiting
from jurybot.cli import terminal
from jurybot.cli.options import Options
from jurybot.cli.progress import progress
from jurybot.engine.run import Inputs
from jurybot.errors import InputError
from jurybot.github.pull import read_pull
from jurybot.github.site import Site
from jurybot.repo.git import Git
from jurybot.workflows.launch import Launch
from jurybot.workflows.local import Pick, output_folder
from jurybot.workflows.setup import own_keys


def _errand(workflow: str, options: Options, inputs: Inputs) -> tuple[Errand, int]:
    with Git.open(options.repo, or_empty=True) as git:
        # In a clone of a fork, the pull requests are upstream's.
        remotes = (git.text("config", f"remote.{name}.url", ok=(0, 1)) for name in ("upstream", "origin"))
        site, number = Site.from_env(os.environ).locate_pull(options.pr or "", next(filter(None, remotes), ""))
        folder = output_folder(git, options.output_dir)
    if options.post and not site.token:
        raise InputError("`--post` needs a token in `GITHUB_TOKEN`.")
    hub = connect(site, options.overrides)
    return Errand(hub, workflow, inputs, options.overrides, os.environ, Path.cwd(), folder, options.post), number


@contextlib.contextmanager
def pull_launch(pick: Pick, options: Options, inputs: Inputs) -> Iterator[Launch]:
    errand, number = _errand("", options, inputs)
    with visiting(errand, read_pull(errand.hub, number)) as visit:
        yield visit.launch(pick)


def run_on_pull(workflow: str, options: Options, inputs: Inputs, sarif_in: Sequence[Path] = ()) -> int:
    errand, number = _errand(workflow, options, inputs)
    with progress() as listener:
        outcome = on_pull(replace(errand, listeners=[listener], sarif_in=sarif_in), number)
    if outcome.finished:
        terminal.show(outcome.finished.result, outcome.templates, options.format)
    for message in filter(None, (outcome.message, *outcome.page.notices, *outcome.warnings, outcome.error)):
        terminal.say(f"jurybot: {own_keys(os.environ)(str(message))}")
    return outcome.exit_code
