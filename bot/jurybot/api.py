"""Jurybot as a library. What `jurybot` itself exports is public; every other module may change."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jurybot.config import Severity
from jurybot.errors import InputError, JurybotError
from jurybot.findings.finding import Finding
from jurybot.findings.report import Report
from jurybot.workflows.launch import execute
from jurybot.workflows.local import Selection, local_launch
from jurybot.workflows.overrides import parse_overrides

__all__ = ["Finding", "InputError", "JurybotError", "Report", "review"]


def review(
    repo: str | os.PathLike[str] = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    config: str | os.PathLike[str] | None = None,
    fail_on: Severity | None = None,
    max_cost: float | None = None,
    timeout: float | None = None,
    output_dir: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> Report:
    """Reviews a change as `jurybot review` does, and prints nothing. The arguments are that command's flags.

    Keys come from `env`, or else from the process's environment. A provider that fails gives a degraded report.
    A wrong argument or policy raises `InputError`, and a failure to make any result `JurybotError`.
    """
    limits = {"fail_on": fail_on, "max_cost": max_cost, "timeout": timeout}
    overrides = parse_overrides(limits, config=Path(config) if config else None)
    selection = Selection(Path(repo), base, head, Path(output_dir) if output_dir else None)
    with (
        local_launch("review", selection, overrides, os.environ if env is None else env) as launch,
        # On a thread of its own, it leaves the caller's event loop and signal handlers alone.
        ThreadPoolExecutor(1) as thread,
    ):
        finished = thread.submit(execute, launch).result()
    if finished.bad_policy:
        raise InputError(launch.setup.problem)
    if not isinstance(finished.result, Report):
        raise InputError("The repository's own `review` workflow does not end with a report.")
    return finished.result
