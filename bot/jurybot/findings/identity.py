"""Gives findings their ids, and keeps a defect's id from one review of a pull request to the next."""

from collections.abc import Sequence

from jurybot.findings.finding import Finding
from jurybot.findings.merge import LIKENESS, absorb, likeness, overlap


def recognise(earlier: Sequence[Finding], candidates: Sequence[Finding]) -> tuple[dict[str, Finding], list[Finding]]:
    """Splits candidates into earlier findings raised again, by id, and new ones.

    `earlier` are open or waived findings whose code is still there, at its present place. The model's wording only
    decides between several candidates on the same code, since a model words the same defect differently each time.
    """
    pairs = [
        (likeness(old, new), old, index)
        for old in earlier
        for index, new in enumerate(candidates)
        if overlap(old, new) and (old.category == new.category or likeness(old, new) >= LIKENESS)
        if old.proved == new.proved or likeness(old, new) >= LIKENESS
    ]
    again: dict[str, Finding] = {}
    taken: set[int] = set()
    for _, old, index in sorted(pairs, key=lambda pair: -pair[0]):
        known = again.get(old.id)
        # One finder does not raise one defect twice in a pass, so its second claim on that code is another defect.
        rivals = [candidates[i] for _, o, i in pairs if o is old and i in taken]
        if index not in taken and not any(set(rival.found_by) & set(candidates[index].found_by) for rival in rivals):
            again[old.id] = absorb(known or old, candidates[index])
            taken.add(index)
    return again, [new for index, new in enumerate(candidates) if index not in taken]


def number(findings: Sequence[Finding], next_id: int, earlier: Sequence[Finding]) -> list[Finding]:
    """Ids count up and are never reused. Findings on identical code get distinct fingerprints, in order."""
    used = {finding.fingerprint for finding in earlier if finding.state != "fixed"}
    numbered = []
    for count, finding in enumerate(findings, next_id):
        fingerprint, copy = finding.fingerprint, 1
        while fingerprint in used:
            copy += 1
            fingerprint = f"{finding.fingerprint}-{copy}"
        used.add(fingerprint)
        numbered.append(finding.model_copy(update={"id": f"F{count}", "fingerprint": fingerprint}))
    return numbered
