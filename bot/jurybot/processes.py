"""Ends a child process together with all that it started."""

import contextlib
import os
import signal


def kill_group(pid: int) -> None:
    """The process must have been started with `start_new_session`."""
    # macOS refuses to signal a group whose members have all exited.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
