"""`jurybot action`."""

import os


def action() -> int:
    """Run as the GitHub Action: read its inputs and the event from the environment."""
    from jurybot.action.main import run_action

    return run_action(os.environ)
