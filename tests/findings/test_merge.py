import pytest

from jurybot.findings.merge import (
    absorb,
    at_least,
    by_severity,
    is_same_defect,
    is_told_in,
    likeness,
    merge,
    overlap,
    raised_again,
    unjudged_again,
)
from tests.findings.examples import finding, vote, votes


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ({"line": 3, "end_line": 4}, False),
        ({"line": 3, "end_line": 5}, True),
        ({"line": 6}, True),
        ({"line": 7, "end_line": 9}, True),
        ({"line": 8}, False),
        ({"line": 6, "path": "other.py"}, False),
        ({"line": 6, "side": "LEFT"}, False),
    ],
)
def test_findings_overlap_when_they_share_a_line(place, expected):
    one, other = finding(line=5, end_line=7), finding(**place)
    assert overlap(one, other) is overlap(other, one) is expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("The cart is empty", "EMPTY CARTS!", 1),
        ("Empty cart crashes", "Empty cart leaks", 0.5),
        ("The lock is lost", "The key is wrong", 0),
        ("Wrong index", "Wrong inde", 1 / 3),
        ("The user's name leaks", "The users' name leaks", 1),
        ("Корзина пуста", "пуста корзина", 1),
        ("除以零", "会除以零", 2 / 3),
        ("cart除以零", "cart 除以零", 1),
        ("빈목록", "빈목록임", 2 / 3),
        ("?", "?", 1),
        ("?", "!", 0),
        ("?", "Empty cart", 0),
    ],
)
def test_likeness_is_the_share_of_words_that_two_titles_have_in_common(one, other, expected):
    assert likeness(finding(title=one), finding(title=other)) == expected


def test_the_kept_finding_gains_the_other_finders_once_each():
    kept = finding(by="analyst codex", title="Kept")
    both = absorb(kept, finding("F2", by="codex gemini", severity="low", line=6))
    assert (both.id, both.title, both.line, both.found_by) == ("F1", "Kept", 5, ["analyst", "codex", "gemini"])
    assert [(each.by, each.severity) for each in both.raised] == [
        ("analyst", "high"),
        ("codex", "high"),
        ("gemini", "low"),
    ]


def test_a_judge_that_raised_the_duplicate_loses_its_vote():
    kept = finding(votes=votes(codex="refute", verifier="unsure"))
    both = absorb(kept, finding(by="codex", votes=votes(gemini="confirm")))
    assert {each.by: each.vote for each in both.votes} == {"verifier": "unsure", "gemini": "confirm"}


@pytest.mark.parametrize(("weaker", "stronger"), [("unsure", "refute"), ("refute", "confirm"), ("unsure", "confirm")])
def test_a_judge_that_voted_on_both_keeps_its_stronger_vote(weaker, stronger):
    one, other = finding(votes=votes(codex=weaker)), finding(votes=votes(codex=stronger))
    assert absorb(one, other).votes == absorb(other, one).votes == votes(codex=stronger)


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        ({}, "theirs"),
        ({"suggestion": "ours"}, "ours"),
        ({"end_line": 6}, None),
        ({"line": 4, "end_line": 5}, None),
        ({"path": "other.py"}, None),
        ({"side": "LEFT"}, None),
    ],
)
def test_a_suggestion_is_taken_over_only_for_the_very_same_lines(kept, expected):
    assert absorb(finding(**kept), finding(suggestion="theirs")).suggestion == expected


@pytest.mark.parametrize(
    ("second", "finders"),
    [
        ({"by": "codex", "title": "Empty cart leaks"}, [["analyst", "codex"]]),
        ({"by": "codex", "title": "Empty cart leaks memory"}, [["analyst"], ["codex"]]),
        ({"by": "codex", "title": "Empty cart crashes", "line": 6}, [["analyst"], ["codex"]]),
        ({"by": "codex", "title": "Empty cart crashes", "path": "other.py"}, [["analyst"], ["codex"]]),
        ({"title": "The empty cart crashes"}, [["analyst"]]),
        ({"title": "Empty cart crashes twice"}, [["analyst"], ["analyst"]]),
    ],
)
def test_only_clear_duplicates_are_merged(second, finders):
    merged = merge([finding(title="Empty cart crashes"), finding(**second)])
    assert [each.found_by for each in merged] == finders
    assert merged[0].title == "Empty cart crashes"


def test_a_duplicate_joins_its_own_twin_among_several():
    merged = merge([finding("F1", line=1, severity="low"), finding("F2"), finding("F3", by="codex")])
    assert [(each.id, each.found_by) for each in merged] == [("F2", ["analyst", "codex"]), ("F1", ["analyst"])]


def test_the_worst_comes_first_then_by_file_and_line():
    places = [
        ("critical", "z.py", 9),
        ("high", "a.py", 2),
        ("high", "a.py", 10),
        ("high", "b.py", 1),
        ("low", "a.py", 1),
    ]
    ordered = [finding(severity=severity, path=path, line=line) for severity, path, line in places]
    assert by_severity(reversed(ordered)) == ordered


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("A ZeroDivisionError for empty input", "a / b", True),
        ("zero_division when empty", "a / b", True),
        ("It divides by zero", "a / b", False),
        ("It divides by zero", "cart.total / b", True),
        ("The empty cart is zero", "empty_cart", False),
    ],
)
def test_a_title_is_told_by_most_of_its_words_apart_from_the_codes_own(text, quote, expected):
    assert is_told_in(finding(quote=quote), text) is expected


@pytest.mark.parametrize(("text", "expected"), [("HTTP 40401", True), ("HTTP 40402", False), ("http40401", True)])
def test_a_number_is_compared_whole(text, expected):
    assert is_told_in(finding(title="HTTP 40401"), text) is expected


RETOLD = {"title": "No guard", "body": "With an empty cart, this divides by zero."}


@pytest.mark.parametrize(
    ("earlier", "claim", "expected"),
    [
        ({}, {"title": "Empty cart", "severity": "critical", "category": "security"}, True),
        ({}, {"title": "No guard"}, False),
        ({}, RETOLD, True),
        (RETOLD, {}, True),
        ({}, RETOLD | {"severity": "low"}, True),
        ({}, RETOLD | {"severity": "critical"}, False),
        ({}, RETOLD | {"category": "security"}, False),
        ({}, RETOLD | {"by": "secrets"}, False),
    ],
)
def test_a_retelling_is_the_same_defect_unless_it_is_graver_or_of_another_kind(earlier, claim, expected):
    assert is_same_defect(finding(**earlier), finding(**claim)) is expected


def ratings(rated):
    return [rated.severity, *(each.severity for each in (*rated.raised, *rated.votes))]


@pytest.mark.parametrize(("floor", "expected"), [("high", "high"), ("low", "medium")])
def test_a_floor_raises_every_rating_below_it_and_gives_none_to_a_vote_without(floor, expected):
    given = [vote("codex", "confirm", "medium"), vote("gemini", "confirm", "critical"), vote("verifier", "unsure")]
    assert ratings(at_least(finding(severity="medium", votes=given), floor)) == [*[expected] * 3, "critical", None]


def test_a_repeated_claim_brings_its_support_and_neither_its_doubts_nor_a_lower_rating():
    claim = finding("F2", "codex", "low", votes=[vote("verifier", "confirm", "low"), vote("gemini", "refute")])
    both = raised_again(finding(), claim)
    assert (both.id, both.found_by, [each.by for each in both.votes]) == ("F1", ["analyst", "codex"], ["verifier"])
    assert ratings(both) == ["high"] * 4


@pytest.mark.parametrize(("by", "standing"), [("analyst", "unverified"), ("secrets", "verified")])
def test_forgetting_a_judgement_leaves_the_claim(by, standing):
    judged = finding(by=by, votes=votes(codex="refute"), standing="conflict", ruling="upheld", reason="It is.")
    assert unjudged_again(judged) == finding(by=by, standing=standing)
