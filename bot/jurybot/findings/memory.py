"""What one review of a pull request hands to the next."""

from jurybot.findings.finding import ActionItem, Finding, Recommendation, Record


class Memory(Record):
    """Dropping `read`, `basis` or any text is safe: it only makes the next review do more."""

    head: str = ""
    settings: str = ""
    """A digest of the policy, the agents and Jurybot's version. When it changes, everything is read again."""
    next_id: int = 1
    findings: list[Finding] = []
    read: dict[str, dict[str, str]] = {}
    """By agent and then by a digest of the path: the digests, run together, of the hunks that it has read."""
    basis: dict[str, dict[str, str]] = {}
    """By finding id: the files that its last judgement rested on, each with the start of its blob id."""
    direction: str = ""
    action_items: list[ActionItem] = []
    recommendations: list[Recommendation] = []
    summary: str = ""
    vendors: list[str] = []

    def waive(self, finding_id: str, by: str, reason: str = "") -> "Memory":
        update = {"state": "waived", "waived_by": by, "waiver_reason": reason}
        findings = [
            f.model_copy(update=update) if f.id == finding_id and f.state == "open" else f for f in self.findings
        ]
        return self.model_copy(update={"findings": findings})
