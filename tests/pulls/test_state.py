"""The state in the summary comment, waivers and commands."""

import re

import pytest

from tests.servers import events
from tests.shop import Panel


def test_a_ticked_box_keeps_the_state_and_the_tick(world):
    world.review()
    world.pull.edit_comment(world.summary, "dev", world.summary.body.replace("- [ ]", "- [x]").replace("\n", "\r\n"))
    assert world.review().calls == [] and "- [x]" in world.summary.body


@pytest.mark.parametrize(
    "damage",
    [
        lambda body: body.replace("1 issue", "no issue"),
        lambda body: re.sub(r"(jurybot-state v1 )....", r"\1AAAA", body),
        lambda body: body.replace("jurybot-state v1", "jurybot-state v2"),
    ],
    ids=["edited", "damaged", "newer"],
)
def test_state_that_cannot_be_trusted_is_rebuilt_from_the_threads(world, damage):
    world.review()
    world.say("/jurybot dismiss F1 intended")
    world.pull.edit_comment(world.summary, "dev", damage(world.summary.body) + "\nP.S.")
    job = world.review()
    assert any(call.step == "find" for call in job.calls)
    assert ([(f["id"], f["state"]) for f in job.report["findings"]], len(world.pull.threads)) == ([("F1", "waived")], 1)


@pytest.mark.parametrize(("by", "state", "check"), [("maintainer", "waived", "success"), ("dev", "open", "failure")])
def test_only_write_access_waives_by_resolving(world, by, state, check):
    world.review(fail_on="high")
    world.pull.resolve(world.thread("F1"), by)
    (finding,) = world.review(fail_on="high").report["findings"]
    assert (finding["state"], world.check) == (state, check)


def test_automatic_reviews_stop_at_the_cap_of_the_pull_request(world):
    world.open(policy="budget: {max_cost_per_pr: 0.001}")
    world.review()
    assert world.push({"shop/more.py": "x = 1\n"}).calls == [] and "max_cost_per_pr" in world.summary.body
    assert world.say("/jurybot review").calls


def test_review_full_reads_everything_again(world):
    world.review()
    assert world.say("/jurybot review").calls == []
    assert world.say("/Jurybot review full").calls and len(world.pull.threads) == 1
    assert [reaction.content for reaction in world.github.reactions] == ["eyes", "eyes"]


@pytest.mark.parametrize(
    ("text", "by"),
    [("/jurybot review", "stranger"), ("/jurybot review", "github-actions[bot]"), ("> /jurybot review", "maintainer")],
)
def test_what_is_not_a_maintainers_command_costs_nothing(world, text, by):
    world.open()
    job = world.say(text, by)
    assert (job.code, job.calls, len(world.pull.comments), world.github.reactions) == (0, [], 1, [])


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("help", "/jurybot impact"),
        ("why is this slow?", "orchestrator answers."),
        ("ccg Should we cache?", "**Direction**"),
        ("dismiss F7", "There is no finding F7"),
        ("ask nobody hello", "nobody"),
    ],
)
def test_a_command_is_answered(world, text, answer):
    world.open()
    world.say(f"/jurybot {text}")
    assert world.pull.comments[-1].author == world.github.viewer and answer in world.pull.comments[-1].body


def test_a_conversation_in_a_thread(world):
    world.review()
    world.models.script = Panel(answers={"codex": "It is real, I think."})
    world.say("/jurybot ask codex is it real?", thread=world.thread("F1"))
    (call,) = world.say("/jurybot ask claude do you agree?", thread=world.thread("F1")).calls
    for words in ("divides by zero", "verifier read line 9", "It is real, I think.", "do you agree?"):
        assert words in call.text


def test_a_dispatch_names_its_pull_request(world):
    world.open()
    event = events.workflow_dispatch(world.github)
    assert world.run("workflow_dispatch", event, pr_number="1").outputs["findings"] == "1"
    job = world.run("workflow_dispatch", event, workflow="ccg", prompt="Should we cache?")
    assert job.code == 0 and "Direction" in job.summary
