"""Joins a review with what another run saved on the same pull request while it was at work."""

from jurybot.findings.identity import number, recognise
from jurybot.findings.memory import Memory
from jurybot.findings.merge import by_severity
from jurybot.findings.report import Report
from jurybot.findings.synthesis import action_items


def combined(report: Report, start: Memory, theirs: Memory) -> Report:
    """Both runs began from `start`. Their waivers hold, and their new ids do too, since they are already public."""
    ours = report.memory or start
    if theirs.next_id > start.next_id:
        earlier = [finding for finding in ours.findings if finding.number < start.next_id]
        own = [finding for finding in ours.findings if finding.number >= start.next_id]
        others = [finding for finding in theirs.findings if finding.number >= start.next_id]
        again, fresh = recognise(others, own)
        kept = [*earlier, *(again.get(finding.id, finding) for finding in others)]
        ours = ours.model_copy(
            update={
                "findings": by_severity([*kept, *number(fresh, theirs.next_id, kept)]),
                "next_id": theirs.next_id + len(fresh),
                "basis": theirs.basis | {f.id: ours.basis[f.id] for f in earlier if f.id in ours.basis},
                # These name our findings by ids that they no longer have.
                "action_items": [],
                "direction": "",
            }
        )
        unnumbered = [f.model_copy(update={"id": ""}) if f.number >= start.next_id else f for f in report.dismissed]
        report = report.model_copy(update={"dismissed": unnumbered})
    for finding in theirs.findings:
        if finding.waived_by:
            ours = ours.waive(finding.id, finding.waived_by, finding.waiver_reason)
    if ours == report.memory:
        return report
    items = action_items(ours.action_items, ours.findings)
    direction = ours.direction if items else ""
    ours = ours.model_copy(update={"action_items": items, "direction": direction})
    update = {"findings": ours.findings, "action_items": items, "direction": direction, "memory": ours}
    return report.model_copy(update=update)
