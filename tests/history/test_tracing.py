from datetime import date, timedelta

import pytest

from jurybot.history.blaming import UnsureError
from jurybot.history.cases import ordinary_cases, traced_cases
from jurybot.history.tracing import Tracer
from jurybot.repo.git import Git
from jurybot.repo.log import Log
from tests.history.past import merge

START = '''def price(item):
    """The price,
    in cents."""
    base = item.cents
    return base


def tax(item):
    return item.cents * RATE
'''
BUG = START.replace("base = item.cents", "base = convert(item.cents, 'eur', rounding=False)")
FIX = BUG.replace("False", "True")


@pytest.fixture
def tracer(repo):
    repo.commit({"shop.py": START, "other.py": "LIMIT = 1\n"}, "Start")
    with Git.open(repo.path) as git:
        yield lambda: Tracer(Log(git, [git.commit("main")]))


@pytest.fixture
def trace(repo, tracer):
    """Commits a fix, and gives the commit that it is traced to and how, or else why it is not."""

    def run(files, message="Fix the price"):
        fix, found = repo.commit(files, message), tracer()
        try:
            origin = found.origin(found.log[fix])
        except UnsureError as error:
            return str(error)
        return origin.commit.id, origin.traced_by

    return run


@pytest.mark.parametrize(
    ("message", "how"),
    [
        ('Revert "Raise the limit (#7)"\n\nThis reverts commit {}.', "revert"),
        ("Fix the price\n\nIntroduced in {:.8}", "message"),
        ("Fix a regression from #7 (#9)", "message"),
        ("Fix the price\n\nThe fix for #3 broke it.", "message"),
    ],
)
def test_a_named_cause_beats_blame(repo, trace, message, how):
    named = repo.commit({"other.py": "LIMIT = 2\n"}, "Raise the limit (#7)\n\nCloses #3")
    repo.commit({"shop.py": BUG})
    assert trace({"shop.py": FIX}, message.format(named)) == (named, how)


@pytest.mark.parametrize(
    "words", ["See #7.", "A follow-up to #7.", "Fixes #7.", "Broken by acme/lib#7.", "Broken by #8."]
)
def test_a_mention_that_the_code_does_not_bear_out_gives_way_to_blame(repo, trace, words):
    repo.commit({"other.py": "LIMIT = 2\n"}, "Raise the limit (#7)")
    bug = repo.commit({"shop.py": BUG})
    assert trace({"shop.py": FIX}, f"Fix the price\n\n{words}") == (bug, "blame")


def test_a_commit_that_is_no_ancestor_is_not_the_cause(repo, trace):
    repo.branch()
    aside = repo.commit({"shop.py": BUG}, "Elsewhere")
    repo.git("checkout", "-q", "main")
    bug = repo.commit({"shop.py": BUG})
    assert trace({"shop.py": FIX}, f"Fix what {aside} broke") == (bug, "blame")


@pytest.mark.parametrize(
    ("words", "index"), [("", 2), ("Broken by #7", 2), ("Broken by {}", 0), ("Broken by {} in #7", 0)]
)
def test_a_merged_branch_is_one_change_unless_a_commit_of_it_is_named(repo, trace, words, index):
    ids = merge(repo, "Merge pull request #7 from ann/eur", ({"shop.py": BUG},), ({"other.py": "LIMIT = 2\n"},))
    assert trace({"shop.py": FIX}, f"Fix the price\n\n{words.format(ids[0])}")[0] == ids[index]


def test_the_merge_of_a_release_branch_is_nobodys_change(repo, trace):
    bug, _ = merge(repo, "Merge branch '2.1.x'", ({"shop.py": BUG},))
    assert trace({"shop.py": FIX}) == (bug, "blame")


def test_blame_looks_through_formatting_and_renames_whatever_git_is_told(repo, trace):
    bug = repo.commit({"shop.py": BUG})
    wrapped = BUG.replace("(item.cents, 'eur', rounding=False)", '(\n  item.cents, "eur", rounding=False,\n    )')
    repo.commit({"shop.py": None, "lib/my café.py": BUG}, "Move")
    repo.commit({"lib/my café.py": wrapped}, "Tidy")
    repo.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    assert trace({"lib/my café.py": wrapped.replace("False", "True")}) == (bug, "blame")


def test_a_fix_that_puts_lines_back_blames_the_change_that_removed_them(repo, trace):
    guarded = START.replace("    base =", "    require_available(item)\n    base =")
    repo.commit({"shop.py": guarded})
    bug = repo.commit({"shop.py": START})
    assert trace({"shop.py": guarded}) == (bug, "blame")


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"tests/test_shop.py": "assert True\n", "README.md": "Shop\n"}, "no existing source"),
        ({"shop.py": BUG.replace("'eur', ", '"eur",\n        ')}, "only formats"),
        ({"shop.py": BUG.replace("in cents", "in euros").replace("False)", "False)  # on purpose")}, "only formats"),
        ({"shop.py": BUG.replace("RATE", "VAT")}, "first commit"),
        ({"shop.py": FIX + "x = 1\n" * 400}, "changes too much"),
    ],
)
def test_a_fix_that_cannot_be_traced_says_why(repo, trace, files, why):
    repo.commit({"shop.py": BUG})
    assert why in trace(files)


@pytest.mark.parametrize(
    ("path", "wrong", "right"),
    [
        ("half.py", "half = size // 3", "half = size // 2"),
        ("half.py", "    * rate", "    * tax"),
        ("half.py", '    "utf-16"', '    "utf-8"'),
        ("glob.js", 'find("a/*/b/*/c")', 'find("a/*/d/*/c")'),
    ],
)
def test_code_that_looks_like_a_comment_or_an_import_is_traced(repo, trace, path, wrong, right):
    bug = repo.commit({path: f"{wrong}\n"})
    assert trace({path: f"{right}\n"}) == (bug, "blame")


STEPS = ["load()", "check()", "price()", "round()", "save()", "send()"]


@pytest.mark.parametrize(
    ("days", "fixed", "expected"),
    [
        pytest.param([9, 9, 9, 9, 9, 9], "load check FIX round save send", 2, id="a changed line beats its neighbours"),
        pytest.param([900, 900, 500, 900, 900, 900], "load check FIX round save send", "none stands out", id="old"),
        pytest.param([900] * 6, "load check FIX round save send", "long before", id="all old"),
        pytest.param([300, 300, 300, 300, 300, 2], "FIX FIX FIX FIX FIX FIX", 5, id="one new line beats five old"),
        pytest.param([900, 900, 900, 2, 900, 900], "load check FIX round save send", 3, id="a new neighbour"),
        pytest.param([300, 300, 300, 2, 300, 300], "load check price FIX round save send", 3, id="only adds"),
        pytest.param([300, 300, 300, 300, 300, 2], "load check send price round save", 5, id="only reorders"),
        pytest.param([900, 900, 10, 9, 900, 900], "load check FIX FIX save send", "none stands out", id="a tie"),
    ],
)
def test_blame_weighs_lines_by_their_age(repo, trace, monkeypatch, days, fixed, expected):
    def set_age(age):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{date(2024, 1, 1) - timedelta(age)}T12:00:00Z")

    lines, wrote = ["pass"] * len(STEPS), {}
    for index in sorted(range(len(STEPS)), key=lambda index: -days[index]):
        set_age(days[index])
        lines[index] = STEPS[index]
        wrote[index] = repo.commit({"steps.py": "\n".join(lines) + "\n"})
    set_age(0)
    found = trace({"steps.py": "".join(f"{name}()\n" for name in fixed.split())})
    assert expected in found if isinstance(expected, str) else found == (wrote[expected], "blame")


def test_a_sweeping_change_is_not_blamed(repo, trace):
    repo.commit({"shop.py": BUG} | {f"m{number}.py": "x = 1\n" for number in range(60)})
    assert "over 60 files" in trace({"shop.py": FIX})


def test_cases_are_fixes_of_merged_bugs_and_changes_that_nothing_blames(repo, tracer):
    plain = repo.commit({"other.py": "LIMIT = 2\n"}, "Raise the limit")
    *_, bug = merge(repo, "Merge pull request #7 from ann/eur\n\nConvert prices", ({"shop.py": BUG},))
    *_, fix = merge(repo, "Merge pull request #8 from ann/round\n\nFix rounding", ({"shop.py": FIX}, "Round"))
    steps = ({"new.py": "size = 1\n"}, "Add sizes"), ({"new.py": "size = 2\n"}, "Fix the size")
    _, fixup, feature = merge(repo, "Merge pull request #9 from ann/sizes\n\nAdd sizes", *steps)
    repo.commit({"README.md": "Shop\n"}, "Add a page")
    found = tracer()
    cases, left_out = traced_cases(found, [], 5)
    assert [(case.base, case.head, case.fix, case.title) for case in cases] == [(plain, bug, fix, "Convert prices")]
    assert [(each.fix, "never merged" in each.why) for each in left_out] == [(fixup, True)]
    assert [(case.head, case.commits) for case in ordinary_cases(found, cases, 5)] == [(feature, 2), (plain, 1)]
