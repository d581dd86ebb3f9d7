"""What must hold for any input. The examples are the same on every run."""

import asyncio
import html
import random
import re

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jurybot import escaping
from jurybot.findings.finding import proved_finding
from jurybot.findings.memory import Memory
from jurybot.github.anchors import anchor
from jurybot.github.client import Hub
from jurybot.github.comments import post_review
from jurybot.github.description import authors_text, with_section
from jurybot.github.site import Site
from jurybot.github.state import State, pack_state, read_state, summary_body
from jurybot.providers.endpoints import UnavailableError
from jurybot.providers.ledger import Ledger
from jurybot.repo.snapshot import split_lines

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
PIECES = [*"`*_[]()<>!#|~$&\\-+=:@ \n\r\t\x1b", "```", "a", "b1", "http://x.test", "<!-- jurybot", "-->", "::", "##["]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


def random_change(seed):
    rng = random.Random(seed)
    words = ["", "a", "--- a", "+++ b", "@@ -1 +1 @@", "\\ No newline", "diff --git", "é", "\x0c", " "]

    def lines(count):
        return [rng.choice(words) + str(rng.randrange(40)) + rng.choice(["\n"] * 9 + ["\r\n"]) for _ in range(count)]

    before, after = {}, {}
    for number in range(12):
        name = rng.choice(["f", "a b", "é", 'q"', "t\t", "d/e"]) + f"{number}.txt"
        old = lines(rng.randrange(60))
        new = list(old)
        for _ in range(rng.randrange(4)):
            start = rng.randrange(len(new) + 1)
            new[start : start + rng.randrange(3)] = lines(rng.randrange(3))
        fate = rng.choice(["edit"] * 4 + ["add", "delete", "rename"])
        if fate != "add":
            before[name] = "".join(old).removesuffix(rng.choice(["", "\n"]))
        if fate in ("delete", "rename"):
            after[name] = None
        if fate != "delete":
            after[f"moved/{name}" if fate == "rename" else name] = "".join(new).removesuffix(rng.choice(["", "\n"]))
    return before, after


@pytest.mark.parametrize("seed", range(8))
def test_the_parsed_diff_agrees_with_git(repo, source_of, seed):
    source = source_of(*random_change(seed))
    counted = re.findall(r"(?:^|\0)(\d+)\t(\d+)\t", repo.git("diff", "--numstat", "-z", "-M", "main", "HEAD"))
    assert sorted((f.added, f.removed) for f in source.change.files) == sorted((int(a), int(r)) for a, r in counted)
    for file in source.change.files:
        old = split_lines(source.base.text(file.old_path)) if file.status != "added" else []
        removed = {line.old for line in file.changed_lines()}
        rebuilt = [text for number, text in enumerate(old, 1) if number not in removed]
        for line in file.changed_lines():
            if line.new:
                rebuilt.insert(line.new - 1, line.text)
        assert rebuilt == (source.head.lines(file.path) if file.status != "deleted" else [])


@pytest.mark.parametrize("seed", range(3))
def test_github_accepts_every_planned_anchor(world, source_of, seed):
    pull, rng = world.open(*random_change(seed)), random.Random(seed)
    change = source_of().change
    places = (
        anchor(change, path, side, start, start + rng.randrange(30))
        for file in change.files
        for path, side in ((file.path, "RIGHT"), (file.old_path, "LEFT"))
        for start in rng.sample(range(1, 50), 3)
    )
    comments = [place.fields | {"body": "x"} for place in places if place]
    post_review(Hub(Site.from_env(world.github.env), 1e12), pull.number, pull.head_sha, "x", comments)
    assert len(pull.threads) == len(comments) > 5


def rendered(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)


@seeded
@given(texts)
def test_any_text_is_inert_markdown(text):
    allowed = {
        escaping.markdown: {"p", "code"},
        escaping.code_span: {"p", "code"},
        escaping.code_block: {"pre", "code"},
        escaping.markdown_blocks: {"p", "code", "pre", "ul", "ol", "li"},
    }
    for escape, tags in allowed.items():
        page = rendered(escape(text))
        assert set(re.findall(r"</?([^\s>]+)", page)) <= tags
        assert "<!-- jurybot" not in escape(text)
        assert not re.search(r"@[A-Za-z0-9]", html.unescape(re.sub(r"(?s)<code.*?</code>", " ", page)))


@seeded
@given(texts)
def test_any_text_is_inert_in_a_terminal_a_log_and_an_output(text):
    assert not re.search("[\x1b\r\x07\x9b]", escaping.terminal(text))
    assert not re.search(r"(?m)^\s*::|##\[", escaping.runner_log(text))
    assert "\n" not in escaping.workflow_command("error", text, title=text)
    first, *rest = escaping.github_output("name", text)[:-1].split("\n")
    assert (first == f"name={text}" and not rest) or (first == f"name<<{rest[-1]}" and "\n".join(rest[:-1]) == text)


@seeded
@given(st.lists(texts, max_size=4), texts)
def test_state_round_trips(words, shown):
    findings = [
        proved_finding("x", text, 1, severity="low", category=text, title=text, body=text, quote=text) for text in words
    ]
    state = State(memory=Memory(findings=findings, direction=shown), spent_usd=1.25)
    assert read_state(summary_body("review", 7, escaping.markdown(shown), pack_state(state)), 7) == state


@seeded
@given(texts)
def test_a_description_keeps_its_authors_text(text):
    once = with_section(text, "review", "```mermaid\nfirst\n```")
    twice = with_section(once, "review", "second")
    assert text in twice and "first" not in twice and authors_text(twice) == text.strip()


@seeded
@given(st.floats(0, 3), st.lists(st.tuples(st.integers(1, 50_000), st.floats(0, 1), st.integers(0, 3)), max_size=20))
def test_concurrent_calls_never_overspend(cap, calls):
    async def call(ledger, prompt, used, turns):
        try:
            reservation = await ledger.reserve(prompt, 16_000, lambda output: (prompt * 4 + output * 20) / 1e6)
        except UnavailableError:
            assert not ledger._open
            return
        for _ in range(turns):
            await asyncio.sleep(0)
        ledger.settle(reservation, reservation.cost * used, 0)
        assert ledger.cost <= cap

    async def run():
        ledger = Ledger(cap)
        await asyncio.gather(*(call(ledger, *each) for each in calls))

    asyncio.run(run())
