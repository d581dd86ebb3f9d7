"""Pull request review by Claude agents, cross-checked by Codex and Gemini."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jurybot.api import Finding, InputError, JurybotError, Report, review

__all__ = ["Finding", "InputError", "JurybotError", "Report", "review"]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that the program can tune the garbage collector before anything is imported."""
    if name not in __all__:
        raise AttributeError(f"module 'jurybot' has no attribute '{name}'")
    from jurybot import api

    return getattr(api, name)
