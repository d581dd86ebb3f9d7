import pytest

from jurybot.findings.tally import Cast, severity_of, standing_of, tally
from tests.findings.examples import finding, vote, votes


def casts(id="F1", duplicate_of=None, **choices):
    return [Cast(id=id, vote=each, duplicate_of=duplicate_of) for each in votes(**choices)]


@pytest.mark.parametrize(
    ("by", "given", "expected"),
    [
        ("analyst", [], "high"),
        ("analyst", [("confirm", "critical")], "high"),
        ("analyst", [("confirm", "medium")], "medium"),
        ("analyst", [("confirm", "critical"), ("confirm", "critical")], "critical"),
        ("analyst", [("confirm", "low"), ("confirm", "medium")], "medium"),
        ("analyst", [("confirm", None), ("refute", "low"), ("unsure", "low")], "high"),
        ("analyst gemini", [("confirm", "low")], "high"),
        ("secrets", [("confirm", "low"), ("confirm", "low")], "high"),
    ],
)
def test_severity_is_the_lower_median_of_those_who_believe_it(by, given, expected):
    assert severity_of(finding(by=by, votes=[vote("codex", *each) for each in given])) == expected


@pytest.mark.parametrize(
    ("by", "severity", "choices", "expected"),
    [
        ("analyst", "high", {}, "unverified"),
        ("analyst", "high", {"verifier": "unsure", "codex": "unsure"}, "unverified"),
        ("analyst architect", "high", {}, "unverified"),
        ("analyst", "high", {"verifier": "confirm", "codex": "unsure"}, "verified"),
        ("analyst", "high", {"codex": "confirm"}, "consensus"),
        ("analyst codex", "high", {}, "consensus"),
        ("analyst", "high", {"verifier": "confirm", "codex": "refute"}, "conflict"),
        ("analyst", "high", {"codex": "refute"}, "conflict"),
        ("analyst", "critical", {"codex": "refute"}, "conflict"),
        ("analyst", "medium", {"codex": "refute"}, "dismissed"),
        ("analyst", "high", {"verifier": "refute"}, "dismissed"),
        ("analyst", "high", {"codex": "refute", "gemini": "refute"}, "dismissed"),
        ("analyst", "low", {"verifier": "confirm", "codex": "refute", "gemini": "refute"}, "conflict"),
        ("analyst codex", "low", {"verifier": "refute", "gemini": "refute"}, "conflict"),
        ("secrets", "low", {}, "verified"),
        ("secrets", "low", {"verifier": "refute", "codex": "refute"}, "verified"),
        ("secrets analyst", "low", {}, "verified"),
        ("secrets analyst codex", "low", {}, "consensus"),
    ],
)
def test_standing(by, severity, choices, expected):
    assert standing_of(finding(by=by, severity=severity, votes=votes(**choices))) == expected


def test_each_finding_gets_its_own_votes_standing_and_severity():
    given = [Cast(id="F1", vote=vote("codex", "confirm", "low")), *casts("F2", codex="unsure", verifier="refute")]
    counted = tally([finding("F1"), finding("F2"), finding("F3")], given, new=["F1", "F2", "F3"], stale=[])
    assert [(each.id, each.standing, each.severity, each.state, each.reason, len(each.votes)) for each in counted] == [
        ("F1", "consensus", "low", "open", "", 1),
        ("F2", "dismissed", "high", "open", "verifier says refute", 2),
        ("F3", "unverified", "high", "open", "", 0),
    ]


RULED = finding(votes=votes(verifier="confirm", codex="refute"), standing="conflict", ruling="upheld", reason="It is.")


@pytest.mark.parametrize(("given", "stale"), [([], []), ([], ["F1"]), (casts(verifier="unsure"), ["F1"])])
def test_silence_and_doubt_change_nothing_about_an_earlier_finding(given, stale):
    assert tally([RULED], given, new=[], stale=stale) == [RULED]


def test_a_new_vote_replaces_the_judges_old_one_and_voids_the_ruling():
    (counted,) = tally([RULED], casts(codex="confirm", verifier="unsure"), new=[], stale=["F1"])
    assert counted.votes == votes(verifier="confirm", codex="confirm")
    assert (counted.standing, counted.ruling, counted.reason) == ("consensus", None, "")


@pytest.mark.parametrize(
    ("choices", "stale", "state"),
    [
        ({"verifier": "refute"}, ["F1"], "fixed"),
        ({"codex": "refute", "verifier": "refute", "gemini": "unsure"}, ["F1"], "fixed"),
        ({"verifier": "refute", "gemini": "confirm"}, ["F1"], "open"),
        ({"verifier": "refute", "codex": "confirm"}, ["F1"], "open"),
        ({"codex": "refute"}, ["F1"], "open"),
        ({"verifier": "refute"}, [], "open"),
    ],
)
def test_it_is_fixed_when_its_code_changed_and_a_judge_changes_its_mind_unopposed(choices, stale, state):
    (counted,) = tally([RULED], casts(**choices), new=[], stale=stale)
    assert counted.state == state
    assert state == "open" or (counted.reason, counted.votes) == ("verifier says refute", RULED.votes)


@pytest.mark.parametrize("state", ["waived", "fixed"])
def test_a_closed_finding_is_not_judged_again(state):
    closed = finding(state=state, standing="consensus")
    assert tally([closed], [], new=[], stale=[]) == [closed]


@pytest.mark.parametrize(("id", "of"), [("F9", "F10"), ("F10", "F9")])
def test_a_duplicate_joins_the_older_finding_and_is_no_refutation(id, of):
    found = [finding("F10", by="codex"), finding("F9")]
    (kept,) = tally(found, casts(id, of, verifier="refute"), new=["F9", "F10"], stale=[])
    assert (kept.id, kept.found_by, kept.votes, kept.standing) == ("F9", ["analyst", "codex"], [], "consensus")


def test_a_confirmed_duplicate_brings_its_vote():
    (kept,) = tally([finding("F1"), finding("F2")], casts("F2", "F1", verifier="confirm"), new=["F2"], stale=[])
    assert (kept.id, kept.standing) == ("F1", "verified")


def test_chains_and_circles_of_duplicates_end_in_one_finding():
    found = [finding("F1"), finding("F2", by="codex"), finding("F3", by="gemini")]
    pairs = [("F3", "F2"), ("F3", "F1"), ("F1", "F3")]
    given = [cast for pair in pairs for cast in casts(*pair, verifier="confirm")]
    (kept,) = tally(found, given, new=["F1", "F2", "F3"], stale=[])
    assert (kept.id, kept.found_by) == ("F1", ["analyst", "codex", "gemini"])


@pytest.mark.parametrize(
    ("first", "second", "new", "left"),
    [
        ({}, {"standing": "verified"}, [], ["F1", "F2"]),
        ({}, {"votes": votes(gemini="unsure")}, [], ["F1", "F2"]),
        ({}, {}, [], ["F1"]),
        ({"state": "fixed"}, {}, ["F2"], ["F1", "F2"]),
        ({"state": "waived"}, {}, ["F2"], ["F1"]),
        ({}, {"by": "secrets"}, ["F1", "F2"], ["F2"]),
        ({"standing": "verified"}, {"by": "secrets"}, ["F2"], ["F1", "F2"]),
        ({"by": "secrets"}, {"by": "secrets"}, ["F1", "F2"], ["F1", "F2"]),
    ],
)
def test_only_a_new_claim_of_a_model_is_merged_away_and_never_into_a_fixed_one(first, second, new, left):
    counted = tally([finding("F1", **first), finding("F2", **second)], casts("F2", "F1", codex="unsure"), new, stale=[])
    assert [each.id for each in counted] == left


@pytest.mark.parametrize(
    ("state", "choice", "expected"),
    [
        ("open", "confirm", [("F1", "critical", None, "")]),
        ("open", "refute", [("F1", "high", "upheld", "It is."), ("F2", "critical", None, "verifier says refute")]),
        ("waived", "confirm", [("F1", "high", "upheld", "It is."), ("F2", "critical", None, "")]),
    ],
)
def test_a_graver_duplicate_raises_an_open_finding_unless_it_is_refuted(state, choice, expected):
    found = [RULED.model_copy(update={"state": state}), finding("F2", "architect", "critical")]
    counted = tally(found, [*casts("F2", verifier=choice), *casts("F2", "F1", gemini="unsure")], new=["F2"], stale=[])
    assert [(each.id, each.severity, each.ruling, each.reason) for each in counted] == expected


def test_two_new_claims_share_all_their_votes():
    given = [*casts("F2", "F1", verifier="confirm"), *casts("F2", gemini="refute")]
    (kept,) = tally([finding("F1"), finding("F2", by="codex")], given, new=["F1", "F2"], stale=[])
    assert kept.standing == "conflict"


@pytest.mark.parametrize(
    ("rewritten", "choice", "claimed", "expected"),
    [
        pytest.param(True, "confirm", None, [("F1", 9)], id="it moves if confirmed"),
        pytest.param(True, "unsure", None, [("F1", 5)], id="and only then"),
        pytest.param(True, "confirm", 8, [("F1", 8)], id="a finder's quote wins"),
        pytest.param(True, "unsure", 4, [("F1", 5), ("F2", 4)], id="unconfirmed, it takes no claim"),
        pytest.param(False, "unsure", 4, [("F1", 5)], id="with its quote intact, it stays and takes the claim"),
        pytest.param(False, "refute", 4, [("F1", 5), ("F2", 4)], id="unless it is fixed"),
    ],
)
def test_a_finding_whose_code_changed(rewritten, choice, claimed, expected):
    found = [finding(), *([finding("F2", "codex", line=claimed, end_line=claimed + 1)] if claimed else [])]
    counted = tally(found, casts(verifier=choice), ["F2"], ["F1"], {"F1": finding(line=9)} if rewritten else None)
    assert [(each.id, each.line) for each in counted] == expected


def test_a_dismissed_claim_retells_nothing():
    found = [finding(), finding("F2", "architect")]
    counted = tally(found, casts("F2", verifier="refute"), new=["F2"], stale=["F1"])
    assert [(each.found_by, each.standing) for each in counted] == [
        (["analyst"], "unverified"),
        (["architect"], "dismissed"),
    ]
