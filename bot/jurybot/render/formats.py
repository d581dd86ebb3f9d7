"""A result as JSON, Markdown or terminal text."""

import io
import re
from dataclasses import dataclass, field

from jurybot import escaping
from jurybot.findings.report import Report
from jurybot.findings.result import Result
from jurybot.templating import Safe, Templates

_FOLD = re.compile(r"^<details><summary>(.*)</summary>$|^</details>$", re.MULTILINE)
# Sections that a template leaves out leave runs of blank lines, which matter only inside a fence.
_FENCE_OR_GAP = re.compile(r"^ *(`{3,})[\w+-]*\n.*?^ *\1$|\n{3,}", re.MULTILINE | re.DOTALL)
_ANSI = {"off": 0, "bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}


@dataclass(frozen=True)
class Page:
    """What a result's place adds to it. The default is a file of its own."""

    links: dict[str, str] = field(default_factory=dict)
    """By finding id: its thread, or its code."""
    inline: frozenset[str] = frozenset()
    """The findings that have a thread, and so need only a line here."""
    ticked: frozenset[str] = frozenset()
    """The findings whose action items someone has ticked."""
    notices: tuple[str, ...] = ()
    rows: int | None = None
    """How many entries each list may show, when there is too much for the place."""
    brief: bool = False
    """Leave out the findings' explanations."""


def as_json(result: Result) -> str:
    return result.model_dump_json(indent=2)


def as_markdown(result: Result, templates: Templates, page: Page | None = None) -> str:
    return tidy(templates.render(f"{result.template}.md.j2", result=result, page=page or Page()))


def tidy(markdown: str) -> str:
    return _FENCE_OR_GAP.sub(lambda match: match[0] if match[1] else "\n\n", markdown)


def as_text(result: Result, templates: Templates, *, colour: bool, width: int) -> str:
    if isinstance(result, Report):
        codes = {name: Safe(f"\x1b[{code}m" if colour else "") for name, code in _ANSI.items()}
        return templates.render("review.txt.j2", result=result, c=codes, width=width)
    return _markdown_as_text(as_markdown(result, templates), colour=colour, width=width)


def _markdown_as_text(markdown: str, *, colour: bool, width: int) -> str:
    from rich.console import Console
    from rich.markdown import Markdown

    # A terminal has no folds, so what they hold is shown under their titles.
    markdown = _FOLD.sub(lambda match: f"**{match[1]}**" if match[1] else "", markdown)
    screen = io.StringIO()
    console = Console(file=screen, width=width, force_terminal=colour, no_color=not colour)
    console.print(Markdown(escaping.terminal(markdown), hyperlinks=False))
    return "\n".join(line.rstrip() for line in screen.getvalue().split("\n")).strip("\n")
