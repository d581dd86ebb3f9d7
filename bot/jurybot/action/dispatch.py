"""Sends each trigger to the code that handles it."""

from collections.abc import Callable
from dataclasses import replace

from jurybot.action.answer import answer
from jurybot.action.branch import on_branch
from jurybot.action.conversation import obey
from jurybot.action.describe import describe
from jurybot.action.docs import docs_on_branch, docs_on_pull
from jurybot.action.errand import Errand, Outcome
from jurybot.action.events import Commented, Pushed, Queued, Started
from jurybot.action.fix import fix
from jurybot.action.impact import impact_on_branch, impact_on_pull
from jurybot.action.review import review
from jurybot.action.verdicts import announce, with_check
from jurybot.action.visit import Visit, visiting
from jurybot.errors import InputError
from jurybot.findings.report import Report
from jurybot.github.client import GitHubError
from jurybot.github.comments import react
from jurybot.github.pull import can_write, read_pull
from jurybot.templating import Templates

# Workflows that do more than post their result, on a pull request and without one.
_ON_PULL: dict[str, Callable[[Visit], Outcome]] = {
    "review": review,
    "describe": describe,
    "docs": docs_on_pull,
    "fix": fix,
    "impact": impact_on_pull,
}
_ON_BRANCH: dict[str, Callable[[Errand, str], Outcome]] = {"docs": docs_on_branch, "impact": impact_on_branch}


def _perform(visit: Visit) -> Outcome:
    return _ON_PULL.get(visit.errand.workflow, answer)(visit)


def on_pull(errand: Errand, number: int) -> Outcome:
    """A person asked for it, so a draft or the skip label is no reason to skip it."""
    with visiting(errand, read_pull(errand.hub, number)) as visit:
        return _perform(visit)


def dispatch(errand: Errand, trigger: Pushed | Commented | Queued | Started) -> Outcome:
    match trigger:
        case Pushed():
            return _pushed(errand, trigger)
        case Commented():
            return _commented(errand, trigger)
        case Queued() if errand.workflow == "review":
            why = "Each pull request in the merge queue has already passed its own review."
            return with_check(errand, _skip(errand, why, trigger.head))
        case Queued():
            return _skip(errand, "Only `review` reports to the merge queue.", trigger.head)
    if errand.workflow == "review":
        raise InputError("This event has no pull request, so `review` needs the `pr_number` input.")
    return _ON_BRANCH.get(errand.workflow, on_branch)(errand, trigger.before)


def _skip(errand: Errand, why: str, head: str) -> Outcome:
    report = Report(status="skipped", skip_reason=why, head=head, fail_on=errand.overrides.fail_on)
    return announce(errand, report, Templates())


def _pushed(errand: Errand, event: Pushed) -> Outcome:
    head = event.pull.head.sha
    # A re-run replays an old event, so the title, labels and state are asked for again.
    pull = event.pull if event.pull.draft else read_pull(errand.hub, event.pull.number)
    if pull.draft:
        return _skip(errand, "The pull request is a draft.", head)
    if pull.state != "open":
        return _skip(errand, "The pull request is closed.", head)
    if pull.head.sha not in (head, event.before):
        return _skip(errand, "The pull request has a newer commit, which gets its own run.", head)
    lagging = event.before if pull.head.sha != head else ""
    errand = replace(errand, automatic=True, restricted=event.restricted, lagging_head=lagging)
    with visiting(errand, event.pull if lagging else pull) as visit:
        return _perform(visit)


def _commented(errand: Errand, comment: Commented) -> Outcome:
    if not can_write(errand.hub, comment.author):
        return Outcome(message=f"The command was ignored, since {comment.author} has no write access.")
    warnings = []
    if errand.posts:
        try:
            react(errand.hub, comment.comment_id, in_thread=comment.in_thread)
        except GitHubError as error:
            warnings.append(str(error))
    with visiting(replace(errand, comment=comment), read_pull(errand.hub, comment.number)) as visit:
        outcome = obey(visit, comment, _perform)
    return replace(outcome, warnings=[*warnings, *outcome.warnings])
