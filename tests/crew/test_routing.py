from functools import cache

import pytest

from jurybot.config import Policy
from jurybot.crew.catalogue import Agent, Catalogue, Profile, Trigger
from jurybot.crew.routing import route
from jurybot.providers.models import ModelTable
from jurybot.repo.change import FileChange, Hunk, Line

CORE = {"explore", "analyst", "security-reviewer", "verifier", "critic", "codex", "gemini"}
LONG = ["+x = 1"] * 21


@cache
def built_in():
    return list(Catalogue({}, {}, ModelTable(Policy())))


def file(path, *lines, old=None, status="modified"):
    hunk = Hunk(1, 1, 1, 1, tuple(Line(line[0], 1, 1, line[1:]) for line in lines or LONG))
    return FileChange(path, old or path, status, "text", "100644", "100644", (hunk,))


def seats(*files, title="", agents=None):
    return {seat.agent: seat for seat in route(files, title, agents or built_in())}


def own(*files, title="", **trigger):
    return seats(*files, title=title, agents=[Agent("own", Profile(triggers=[Trigger(**trigger)]), "")])["own"]


@pytest.mark.parametrize(
    ("files", "more"),
    [
        ([file("AGENTS.md")], None),
        ([file("a.py", "+if x:")], None),
        ([file("a.py"), file("tests/test_a.py", "-assert a", "+assert b", "+assert c")], None),
        ([file("a.py"), file("tests/test_a.py", "-assert a", status="deleted")], None),
        ([file("a.py"), file("CHANGELOG.md"), file("docs/changes.rst")], None),
        ([file("cmd/a.go"), file("a_test.go", "+cmd := &cobra.Command{")], None),
        ([file(f"{folder}/a.py") for folder in "abc"], None),
        ([file("a/a.py", old="old/a.py"), file("b/a.py", old="b/z.py"), file("c/a.py")], None),
        ([file("a/a.py", old="old/a.py"), file("b/a.py", old="old/b.py")], None),
        ([file("a/a.py", old="old/a.py"), file("b/a.py", old="old/b.py"), file("c/a.py")], "architect"),
        ([file("a.py"), file("ui/Button.css")], "designer"),
        ([file("a.py"), file("src/test/resources/page.html")], None),
        ([file("tests/test_a.py")], "test-engineer"),
        ([file("a.py"), file("tests/test_a.py", "-assert a", " assert b")], "test-engineer"),
        ([file("a.py"), file("tests/test_a.py", "+@pytest.mark.skip")], "test-engineer"),
        ([file("a.py", "+parser.add_argument('--x')")], "qa-tester"),
        ([file("a.py"), file("docs/a.md")], "document-specialist"),
    ],
)
def test_a_specialist_joins_only_where_it_has_work(files, more):
    assert {name for name, seat in seats(*files).items() if seat.joins} == CORE | ({more} - {None})


def test_prose_gets_one_reader_that_covers_it():
    all_seats = seats(file("README.md"))
    assert {name for name, seat in all_seats.items() if seat.joins} == {"document-specialist", "verifier"}
    assert {seat.why for seat in all_seats.values()} == {"the change is prose only"}
    reader = all_seats["document-specialist"]
    assert (reader.paths, reader.core, reader.covers) == (["README.md"], True, True)
    assert seats(file("a.md", old="a.py"))["analyst"].joins


def test_with_nothing_to_review_nobody_joins():
    assert {(seat.joins, seat.why) for seat in seats().values()} == {(False, "nothing is reviewable")}
    assert "writer" not in seats()


@pytest.mark.parametrize(
    ("files", "analyst", "security", "why"),
    [
        ([file("a.py", *["+x"] * 10, *["-x"] * 10)], -1, -1, "a small change with nothing risky"),
        ([file(f"{name}.py", "+x") for name in "abc"], -1, -1, "a small change with nothing risky"),
        ([file("a.py", *["+x"] * 11, *["-x"] * 10)], 0, -1, "code changed"),
        ([file(f"{name}.py", "+x") for name in "abcd"], 0, -1, "code changed"),
        ([file("author.py", *LONG, "+token = lexer.execute()")], 0, -1, "code changed"),
        ([file("a.py"), file("tests/test_a.py", "+assert password")], 0, -1, "code changed"),
        ([file("a.py", "+mutex")], 0, -1, "code changed, touching concurrency"),
        ([file("a.py", "+eval(text)")], 0, 0, "code changed, touching security"),
        ([file("a.py", "-def login(user):")], 0, 0, "code changed, touching security"),
        ([file("authorize.py", "+mutex")], 0, 0, "code changed, touching concurrency, security"),
    ],
)
def test_tiers_follow_size_and_risk(files, analyst, security, why):
    found = seats(*files)
    assert (found["analyst"].shift, found["security-reviewer"].shift, found["analyst"].why) == (analyst, security, why)
    assert found["security-reviewer"].triggered == (security == 0)
    assert found["security-reviewer"].why == ("code changed, but none of its triggers matched" if security else why)
    assert found["security-reviewer"].paths == found["analyst"].paths == [each.path for each in files]
    assert (found["analyst"].core, found["analyst"].covers, found["security-reviewer"].covers) == (True, True, False)


FILES = [
    file("a/one.py", "+if ready:", " DROP"),
    file("b/two.py", "-drop table carts", "+# if so"),
    file("c/three.py", "+dropped", old="c/3.sql"),
    file("notes.md", "+Drop it."),
]


@pytest.mark.parametrize(
    ("trigger", "paths"),
    [
        ({"paths": ["*.sql"]}, ["c/three.py"]),
        ({"patterns": ["^drop"]}, ["b/two.py", "c/three.py"]),
        ({"keywords": ["never", "drop"]}, ["b/two.py", "notes.md"]),
        ({"keywords": ["drop"], "code_only": True}, ["b/two.py"]),
        ({"keywords": ["drop"], "title": "Drop it"}, ["b/two.py", "notes.md"]),
        ({"keywords": ["c++"], "title": "Use C++"}, [each.path for each in FILES]),
        ({"keywords": ["c++"], "title": "Use C"}, []),
        ({"signals": ["prose"]}, ["notes.md"]),
        ({"signals": ["untested-logic"]}, ["a/one.py"]),
        ({"signals": ["cross-module"]}, ["a/one.py", "b/two.py", "c/three.py"]),
        ({"signals": ["tests"]}, []),
    ],
)
def test_a_trigger_brings_an_agent_to_the_files_that_match(trigger, paths):
    seat = own(*FILES, **trigger)
    assert (seat.joins, seat.paths, seat.core) == (bool(paths), paths, False)
    assert seat.why == ("the change touches its domain" if paths else "none of its triggers matched")


def test_two_folders_are_not_cross_module():
    assert not own(*FILES[:2], signals=["cross-module"]).joins


@pytest.mark.parametrize(("removed", "added", "weakened"), [(1, 1, False), (2, 1, True)])
def test_a_test_is_weakened_by_a_net_loss_of_assertions(removed, added, weakened):
    test = file("tests/test_a.py", *["-assert a"] * removed, *["+assert b"] * added)
    assert own(test, signals=["weakened-tests"]).joins == weakened


def test_a_seat_can_be_given_up_or_moved_to_another_tier():
    seat = own(*FILES, paths=["a/"]).without("no budget").shifted(1)
    assert (seat.joins, seat.why, seat.shift, seat.paths) == (False, "no budget", 1, ["a/one.py"])


def test_tests_are_a_signal_and_end_another():
    files = (FILES[0], file("tests/test_a.py", "+sleep(1)"))
    assert own(*files, signals=["tests"]).paths == own(*files, patterns=["sleep"]).paths == ["tests/test_a.py"]
    assert not own(*files, signals=["untested-logic"]).joins
    assert own(*files, signals=["tests"]).shift == -1


@pytest.mark.parametrize(
    ("path", "line", "is_logic"),
    [
        ("a.rs", "*total = if due { 1 } else { 0 };", True),
        ("a.js", "#size() { return 1 }", True),
        ("a.py", "# if it is due", False),
        ("a.py", "total = 1  # if it is due", False),
    ],
)
def test_logic_is_looked_for_in_code_and_not_in_comments(path, line, is_logic):
    assert own(file(path, f"+{line}"), signals=["untested-logic"]).joins == is_logic


def test_the_far_end_of_a_huge_line_is_not_searched():
    assert not own(file("a.py", "+" + " " * 1_000 + "if x"), patterns=["if"], signals=["untested-logic"]).joins


def test_two_triggers_add_up():
    triggers = [Trigger(domain="A", paths=["a/"]), Trigger(domain="B", paths=["b/"])]
    seat = seats(*FILES, agents=[Agent("own", Profile(triggers=triggers), "")])["own"]
    assert (seat.why, seat.paths) == ("the change touches A, B", ["a/one.py", "b/two.py"])
