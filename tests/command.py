"""Runs the command in this process, as a user would run it."""

import contextlib
import io
import json
import os
from dataclasses import dataclass
from unittest import mock

from jurybot.cli.app import run


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def jurybot(*arguments, cwd, env=None, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    given = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    with (
        mock.patch.dict(os.environ, env or {}),
        mock.patch("sys.stdin", given),
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        code = run([str(argument) for argument in arguments])
    return Ran(code, out.getvalue(), err.getvalue())
