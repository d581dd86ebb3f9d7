"""How Claude divides a piece of work between the two advisors."""

from jurybot.findings.finding import Record

MAX_BRIEF_CHARS = 1_200


class Briefs(Record):
    codex_brief: str = ""
    """Questions for Codex on architecture, correctness, back end, risk and test strategy."""
    gemini_brief: str = ""
    """Different questions for Gemini on usability, clarity, edge cases, API design and docs."""
    weighing: str = ""
    """What should count for most if the reviewers disagree."""

    def brief(self, advisor: str) -> str:
        """Empty if there is none, or if both got the same: the advisor's own prompt is its built-in brief."""
        briefs = {"codex": self.codex_brief.strip(), "gemini": self.gemini_brief.strip()}
        return briefs.get(advisor, "")[:MAX_BRIEF_CHARS] if len(set(briefs.values())) > 1 else ""
