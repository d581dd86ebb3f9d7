from dataclasses import replace

from jurybot.findings.memory import Memory
from jurybot.repo.change import Change, FileChange, Hunk, Line
from tests.findings.examples import finding


def file(*texts, path="a.py", start=1, kind="+"):
    hunks = tuple(Hunk(at, 0, at, 1, (Line(kind, None, at, text),)) for at, text in enumerate(texts, start))
    return FileChange(path, path, "modified", "text", "100644", "100644", hunks)


READ = Memory().having_read("analyst", [file("one", "two")], set())


def test_what_was_read_stays_read_when_it_moves():
    assert READ.unread("analyst", file("one", "two", start=40)) is None


def test_only_new_hunks_are_unread():
    now = file("one", "new", "two")
    assert (READ.unread("analyst", now), READ.has_seen("analyst", now)) == (replace(now, hunks=now.hunks[1:2]), True)


def test_when_a_hunk_is_taken_back_the_rest_is_read_again():
    assert READ.unread("analyst", file("one")) == file("one")


def test_reading_counts_for_one_agent_one_path_and_one_direction():
    for agent, other in [
        ("codex", file("one")),
        ("analyst", file("one", path="b.py")),
        ("analyst", file("one", kind="-")),
    ]:
        assert (READ.unread(agent, other), READ.has_seen(agent, other)) == (other, False)


def test_reading_more_forgets_nothing():
    more = READ.having_read("analyst", [file("x", path="b.py")], set()).having_read("codex", [file("y")], set())
    assert more.unread("analyst", file("one", "two")) is more.unread("analyst", file("x", path="b.py")) is None


def test_a_file_counts_as_clipped_until_all_of_it_has_been_read_anew():
    clipped = Memory().having_read("analyst", [file("long", "two")], {"a.py"})
    assert clipped.unread("analyst", file("long", "two")) is None and clipped.was_clipped("analyst", file())
    assert clipped.having_read("analyst", [file("long", "new")], set()).was_clipped("analyst", file())
    assert not clipped.having_read("analyst", [file("short")], set()).was_clipped("analyst", file())
    assert not READ.having_read("analyst", [file("one", "new")], set()).was_clipped("analyst", file())


def test_a_file_is_known_by_what_was_read_or_else_by_a_finding_that_is_not_fixed():
    found = [finding(path="b.py", state="waived"), finding(path="c.py", state="fixed")]
    for memory, known in [(READ.model_copy(update={"findings": found}), ["a.py"]), (Memory(findings=found), ["b.py"])]:
        assert list(filter(memory.knows, ["a.py", "b.py", "c.py"])) == known


def test_a_hunk_that_left_the_change_is_read_again_when_it_returns():
    both = file("one", "two")
    assert READ.within(Change("base", "head", (both,))) == READ
    assert READ.within(Change("base", "head", (file("one"),))).unread("analyst", both).hunks == both.hunks[1:]
    assert READ.within(Change("base", "head", (file("one", path="b.py"),))).unread("analyst", both) == both
