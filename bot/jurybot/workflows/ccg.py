"""`ccg`: one design question, put to Claude, Codex and Gemini, who then judge each other's points."""

from typing import ClassVar, Literal

from pydantic import Field

from jurybot.crew.catalogue import Agent
from jurybot.crew.loop import Job
from jurybot.crew.tools import step
from jurybot.engine.run import Run
from jurybot.errors import InputError
from jurybot.findings.finding import ActionItem, Recommendation, Record, Ruling, Vote
from jurybot.findings.replies import Ballots, Synthesis
from jurybot.findings.result import Result
from jurybot.findings.synthesis import MAX_RECOMMENDATIONS
from jurybot.findings.tally import Cast
from jurybot.providers.endpoints import UnavailableError
from jurybot.workflows.briefs import Briefs
from jurybot.workflows.question import question_text
from jurybot.workflows.voting import casts_of, missing_rulings, missing_votes

MAX_POINTS = 5


class Position(Record):
    answer: str
    """What you would do, in at most three sentences."""
    points: list[Recommendation] = Field(min_length=1)
    """The claims that your answer rests on: each one a title that others can agree or disagree with, and why."""


class View(Record):
    agent: str
    vendor: str
    position: Position


class Point(Record):
    id: str
    by: str
    vendor: str
    title: str
    body: str
    votes: list[Vote] = []
    standing: Literal["consensus", "conflict", "unchecked"] = "unchecked"
    ruling: Ruling | None = None
    reason: str = ""

    @property
    def supporters(self) -> list[str]:
        return list(dict.fromkeys([self.vendor, *(vote.vendor for vote in self.votes if vote.vote == "confirm")]))


class DecisionRecord(Result):
    template: ClassVar[str] = "ccg"

    question: str
    paths: list[str] = []
    answers: dict[str, str] = {}
    """Each vendor's own answer."""
    points: list[Point] = []
    direction: str = ""
    action_items: list[ActionItem] = []
    recommendations: list[Recommendation] = []

    @property
    def vendors(self) -> list[str]:
        return list(dict.fromkeys(point.vendor for point in self.points))


@step
def frame_question(run: Run, readers: list[str] | None = None) -> str:
    """The question, with the files and the change that it is about, sized for the agents that will read it."""
    if not run.inputs.prompt.strip():
        raise InputError("`ccg` needs a question.")
    return question_text(run, map(run.agent, readers or ()))


@step
async def write_briefs(run: Run, agent: Agent, question: str) -> Briefs:
    """Divides the question between the advisors."""
    job = Job("brief the advisors", run.prompt("ccg_briefs"), Briefs, shared=(question,))
    answer = await run.try_ask(agent, job, "the advisors had their built-in briefs")
    return answer.value if answer else Briefs()


@step
async def seat_panel(run: Run, agents: list[str]) -> list[str]:
    """Those of the agents that can take part. An advisor that nobody set up or listed is left out quietly."""
    panel = {}
    for name in agents:
        agent, listed = run.agent(name), run.policy.advisors
        advisor = agent.profile.category == "advisor"
        if not run.crew.override(agent.name).enabled or run.policy.leaves_out(agent.name):
            continue
        try:
            panel[name] = run.crew.model(agent).provider
        except UnavailableError as error:
            if advisor and listed == "auto" and error.unset:
                run.note(f"{agent.name.capitalize()} has {error.why}; set it to add this cross-check.")
            else:
                run.degrade(error.what, error.why, agent.loss if advisor else "Claude's view is missing")
    await run.crew.gateway.load(panel.values())
    return list(panel)


@step
async def take_position(run: Run, member: str, question: str, briefs: Briefs) -> View | None:
    """One member answers alone."""
    task = run.prompt("ccg_position", brief=briefs.brief(member), most=MAX_POINTS)
    answer = await run.try_ask(run.agent(member), Job("take a position", task, Position, shared=(question,)))
    return View(agent=member, vendor=answer.vendor, position=answer.value) if answer else None


@step
def list_points(run: Run, views: list[View | None]) -> list[Point]:
    """Numbers every member's points."""
    raised = [(view, point) for view in views if view for point in view.position.points[:MAX_POINTS]]
    return [
        Point(id=f"P{number}", by=view.agent, vendor=view.vendor, title=point.title, body=point.body)
        for number, (view, point) in enumerate(raised, 1)
    ]


@step
async def vote_on_points(run: Run, view: View | None, question: str, points: list[Point]) -> list[Cast]:
    """One member votes on the points of the others, without being told whose they are."""
    others = [point for point in points if view and point.by != view.agent]
    if not view or not others:
        return []
    asked = [point.id for point in others]
    task = run.prompt("ccg_vote", points=sorted(others, key=lambda point: point.title))
    job = Job("vote on the points", task, Ballots, shared=(question,), check=missing_votes(asked))
    answer = await run.try_ask(run.agent(view.agent), job, "its votes are missing")
    return casts_of(answer, view.agent, asked) if answer else []


def _counted(point: Point, casts: list[Cast]) -> Point:
    votes = [cast.vote for cast in casts if cast.id == point.id]
    agreed = any(vote.vote == "confirm" and vote.vendor != point.vendor for vote in votes)
    standing = "conflict" if any(vote.vote == "refute" for vote in votes) else "consensus" if agreed else "unchecked"
    return point.model_copy(update={"votes": votes, "standing": standing})


@step
async def decide(
    run: Run,
    agent: Agent,
    question: str,
    briefs: Briefs,
    views: list[View | None],
    points: list[Point],
    votes: list[list[Cast]],
) -> DecisionRecord:
    """Code counts the votes; the critic rules on the conflicts and gives the direction."""
    points = [_counted(point, [cast for casts in votes for cast in casts]) for point in points]
    answers: dict[str, str] = {}
    for view in filter(None, views):
        answers[f"{view.vendor} as {view.agent}" if view.vendor in answers else view.vendor] = view.position.answer
    record = DecisionRecord(question=run.inputs.prompt, paths=list(run.inputs.paths), answers=answers, points=points)
    if not points:
        return record.model_copy(update={"status": "failed"})
    task = run.prompt("ccg_rule", answers=answers, points=points, weighing=briefs.weighing)
    check = missing_rulings([point.id for point in points if point.standing == "conflict"])
    answer = await run.try_ask(agent, Job("rule and direct", task, Synthesis, shared=(question,), check=check))
    if answer is None:
        agreed = [point for point in points if point.standing == "consensus"]
        return record.model_copy(
            update={"action_items": [ActionItem(text=p.title, finding_ids=[p.id]) for p in agreed]}
        )
    rulings = {decision.id: {"ruling": decision.ruling, "reason": decision.reason} for decision in answer.value.rulings}
    known = {point.id for point in points}
    return record.model_copy(
        update={
            "points": [p.model_copy(update=rulings.get(p.id, {})) if p.standing == "conflict" else p for p in points],
            "direction": answer.value.direction,
            "action_items": [
                ActionItem(text=item.text, finding_ids=[i for i in map(str.upper, item.finding_ids) if i in known])
                for item in answer.value.action_items
                if item.text.strip()
            ],
            "recommendations": answer.value.recommendations[:MAX_RECOMMENDATIONS],
        }
    )
