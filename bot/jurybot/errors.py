"""Failures that end a command with one sentence and an exit code."""


class JurybotError(Exception):
    """No result could be made or delivered."""

    exit_code = 3


class InputError(JurybotError):
    """A flag, an input or a file that the user wrote is wrong."""

    exit_code = 2
