"""What a pull request's threads are against what they should be. Pure: `publish` carries it out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from jurybot.findings.finding import Finding
from jurybot.findings.report import Report
from jurybot.github.anchors import Anchor, anchor
from jurybot.github.threads import Posted
from jurybot.repo.change import Change

MAX_OPEN_THREADS = 15
MAX_UPDATES = 25
"""GitHub allows 80 writes a minute. What is left over waits for the next run."""


@dataclass(frozen=True)
class Update:
    posted: Posted
    finding: Finding
    shown: str
    resolve: bool


@dataclass(frozen=True)
class ThreadPlan:
    new: list[tuple[Finding, Anchor]]
    updates: list[Update]


def _should_show(finding: Finding) -> str:
    if finding.state != "open":
        return finding.state
    return "withdrawn" if finding.standing == "dismissed" or finding.ruling == "overruled" else "open"


def plan_threads(report: Report, change: Change, posted: Mapping[str, Posted], earlier: Collection[str]) -> ThreadPlan:
    """`earlier` are the ids that have ever had a thread."""
    updates = []
    still_open = 0
    for finding in (*report.findings, *report.dismissed):
        if finding.id in posted:
            thread, shown = posted[finding.id].thread, _should_show(finding)
            still_open += shown == "open"
            if shown != posted[finding.id].shown:
                resolve = shown != "open" and not thread.is_resolved and thread.viewer_can_resolve
                updates.append(Update(posted[finding.id], finding, shown, resolve))
    new = [
        (finding, place)
        for finding in report.major
        if finding.stands and finding.id not in posted and finding.id not in earlier
        if (place := anchor(change, finding.path, finding.side, finding.line, finding.end_line))
    ]
    return ThreadPlan(new[: max(0, MAX_OPEN_THREADS - still_open)], updates[:MAX_UPDATES])
