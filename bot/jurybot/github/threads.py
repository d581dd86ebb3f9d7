"""Our inline comments. Each carries its finding, so that ids and waivers outlive the summary's state."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from jurybot.findings.finding import Finding
from jurybot.findings.memory import Memory
from jurybot.github.history import Comment, History, Thread
from jurybot.github.packing import PACKED, pack, unpack

VERSION = 1
RESOLVED = "resolved the thread"
"""The reason given for a waiver that was made that way, and that ends when the thread is opened again."""


@dataclass(frozen=True)
class Posted:
    id: str
    shown: str
    """What the comment says of the finding: `open`, `fixed`, `waived` or `withdrawn`."""
    finding: Finding | None
    """None if someone else edited the comment, or this release cannot read it."""
    thread: Thread

    @property
    def comment(self) -> Comment:
        return self.thread.comments[0]


def inline_body(instance: str, text: str, finding: Finding, shown: str) -> str:
    return f"{text}\n\n<!-- jurybot-finding {instance} {finding.id} {shown} v{VERSION} {pack(finding.shortened())} -->"


def posted_findings(history: History, instance: str) -> dict[str, Posted]:
    pattern = re.compile(rf"<!-- jurybot-finding {re.escape(instance)} (F\d{{1,6}}) (\w+) v(\d+) ({PACKED})")
    posted: dict[str, Posted] = {}
    for thread in history.threads:
        first = thread.comments[0]
        if first.author == history.viewer and (match := pattern.search(first.body)):
            intact = first.editor in ("", history.viewer) and match[3] == str(VERSION)
            finding = unpack(Finding, match[4]) if intact else None
            posted.setdefault(match[1], Posted(match[1], match[2], finding, thread))
    return posted


def with_threads(memory: Memory, posted: dict[str, Posted], *, rebuild: bool) -> Memory:
    """Adds the findings that only the threads know of: all that it lacks, or those posted since it was saved."""
    known = {finding.id for finding in memory.findings}
    found = [
        each.finding
        for each in posted.values()
        if each.finding and each.shown != "withdrawn" and each.id not in known
        if rebuild or each.finding.number >= memory.next_id
    ]
    next_id = max([memory.next_id, *(int(each[1:]) + 1 for each in posted)])
    return memory.model_copy(update={"findings": [*memory.findings, *found], "next_id": next_id})


def with_resolutions(memory: Memory, posted: dict[str, Posted], may_waive: Callable[[str], bool]) -> Memory:
    """Resolving a finding's thread waives it, if done with write access. Opening the thread again undoes that."""
    for finding in memory.findings:
        thread = posted[finding.id].thread if finding.id in posted else None
        if thread and thread.is_resolved and finding.state == "open" and posted[finding.id].shown == "open":
            if thread.resolved_by and not thread.resolved_by.endswith("[bot]") and may_waive(thread.resolved_by):
                memory = memory.waive(finding.id, thread.resolved_by, RESOLVED)
        elif thread and not thread.is_resolved and finding.waiver_reason == RESOLVED:
            memory = memory.reopen(finding.id)
    return memory
