"""Runs a vendor's program in a folder of its own, and leaves nothing of it behind."""

import asyncio
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jurybot.processes import kill_group

MAX_OUTPUT_BYTES = 8 * 2**20
ANSWER_FILE = "../answer"
"""Where a program that saves its answer is told to put it."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    stdin: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Written before it starts, by their paths from its working directory. They may lie beside it, in `../`."""


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str
    answer: str
    """What it wrote to `ANSWER_FILE`."""


async def run_program(program: str, command: Command, env: Mapping[str, str]) -> Outcome:
    """Its streams are files, not pipes, so a child that outlives it cannot hold up the answer."""
    with tempfile.TemporaryDirectory(prefix="jurybot-", ignore_cleanup_errors=True) as scratch:
        work = Path(scratch, "work")
        work.mkdir()
        files = {"../in": command.stdin, ANSWER_FILE: "", **command.files}
        for name, text in files.items():
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_text(text, encoding="utf-8")
        out, err = work / "../out", work / "../err"
        with (work / "../in").open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
            process = await asyncio.create_subprocess_exec(
                program,
                *command.arguments,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=work,
                # Gemini saves the prompt of a failed call to a temporary file.
                env={**env, **command.env, "TMPDIR": scratch},
                start_new_session=True,
            )
        try:
            status = await process.wait()
        finally:
            kill_group(process.pid)
            await process.wait()
        return Outcome(status, _read(out), _read(err), _read(work / ANSWER_FILE))


def _read(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
