"""Fits a result's Markdown into a place with a size limit."""

import re
from dataclasses import replace

from jurybot.findings.result import Result
from jurybot.render.formats import Page, as_markdown
from jurybot.templating import Templates

# Long lists go first, then explanations, and the most severe findings last.
_CUTS = ((100, False), (40, False), (100, True), (40, True), (10, True))
_CUT_NOTE = "\n\n*Cut here for length; the whole is in the run's report.*"
_FENCE = re.compile(r" *(`{3,})")


def fitted(result: Result, templates: Templates, page: Page, limit: int) -> str:
    """`limit` is in bytes, which also serves a limit in characters."""
    text = as_markdown(result, templates, page)
    for rows, brief in _CUTS:
        if len(text.encode()) <= limit:
            return text
        text = as_markdown(result, templates, replace(page, rows=rows, brief=brief))
    return cut(text, limit)


def cut(markdown: str, limit: int) -> str:
    """Keeps whole lines, and closes the fence and the folds that they leave open."""
    if len(markdown.encode()) <= limit:
        return markdown
    kept: list[str] = []
    fence = closing = ""
    folds = 0
    room = limit - len(_CUT_NOTE)
    for line in markdown.split("\n"):
        if mark := _FENCE.match(line):
            is_end = line.strip() == mark[1] and len(mark[1]) >= len(fence.strip())
            fence = ("" if is_end else fence) if fence else ("" if "`" in line[mark.end() :] else mark[0])
        elif not fence:
            folds += line.startswith("<details") - line.startswith("</details>")
        needed = (f"\n{fence}" if fence else "") + "\n\n</details>" * folds
        room -= len(line.encode()) + 1
        if room < len(needed):
            break
        kept.append(line)
        closing = needed
    return "\n".join(kept) + closing + _CUT_NOTE
