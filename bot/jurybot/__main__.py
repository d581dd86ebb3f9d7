"""The `jurybot` program."""

import gc
import io
import signal
import sys


def main() -> None:
    # The SDKs make a million objects at import that never become garbage. Sweeping them again and again, and once
    # more at exit, would cost more time than all of Jurybot's own work.
    gc.set_threshold(200_000, 50, 100)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    from jurybot.cli.app import run

    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
