"""A review as SARIF 2.1.0, for code scanning."""

import json
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from jurybot.findings.finding import Finding
from jurybot.findings.report import Report
from jurybot.findings.result import Result

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


def as_sarif(result: Result) -> str:
    """Holds the findings that stand or could not be judged. A fixed or waived one is absent, which closes its alert."""
    findings = [f for f in result.findings if f.stands or f.unjudged] if isinstance(result, Report) else []
    rules = [
        {"id": f"jurybot/{category}", "shortDescription": {"text": f"A defect of {category}"}}
        for category in sorted({finding.category for finding in findings})
    ]
    notices = [{"level": "warning", "message": _message(f"{d.what}: {d.why}; {d.effect}")} for d in result.degradations]
    run = {
        "tool": {"driver": {"name": "Jurybot", "version": version("jurybot"), "rules": rules}},
        "invocations": [{"executionSuccessful": result.status != "failed", "toolExecutionNotifications": notices}],
        "results": [_result(finding) for finding in findings],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2, ensure_ascii=False)


def _message(text: str) -> dict[str, str]:
    """Square brackets make a link in a SARIF message, and braces a placeholder."""
    return {"text": text.replace("[", r"\[").replace("]", r"\]").replace("{", "{{").replace("}", "}}")}


def _result(finding: Finding) -> dict[str, Any]:
    start = max(1, finding.line)
    # Removed lines are not in the commit that an alert points at, so their old numbers serve only as a hint.
    region = {"startLine": start, "endLine": max(start, finding.end_line) if finding.side == "RIGHT" else start}
    return {
        "ruleId": f"jurybot/{finding.category}",
        "level": _LEVELS[finding.severity] if finding.stands else "note",
        "message": _message(f"{'' if finding.stands else 'Unverified: '}{finding.title}\n\n{finding.body}"),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": quote(finding.path)}, "region": region}}],
        "partialFingerprints": {"jurybot/v1": finding.fingerprint, "primaryLocationLineHash": finding.fingerprint},
        "properties": {"id": finding.id, "severity": finding.severity, "standing": finding.standing},
    }
