"""`ask`: one question to one provider."""

import asyncio
from typing import ClassVar

from jurybot.crew.catalogue import Agent, Profile
from jurybot.crew.loop import Job
from jurybot.crew.tools import step
from jurybot.engine.run import Run
from jurybot.errors import InputError
from jurybot.findings.result import Result
from jurybot.providers.endpoints import UnavailableError
from jurybot.yamlfile import suggest

CHANGE_TOKENS = 16_000


class Reply(Result):
    template: ClassVar[str] = "ask"

    provider: str
    model: str = ""
    answer: str = ""


def _model(run: Run, provider: str, role: Agent | None) -> str:
    """A model of the provider that was asked, whatever the role's own tier is."""
    gateway = run.crew.gateway
    if provider not in gateway.endpoints:
        raise InputError(f"There is no provider `{provider}`{suggest(provider, [*gateway.endpoints])}")
    problem = gateway.endpoints[provider].problem
    if problem and problem.what == "policy":
        raise InputError(f"{provider} may not be asked: {problem.why}.")
    own = gateway.models.tiers.get(provider) or []
    tiers = [*([role.profile.tier] if role else []), *([provider] if own else []), "sonnet", *gateway.models.tiers]
    for tier in tiers:
        models = gateway.models.choose("", tier, role.shift if role else 0)
        if all(model.provider == provider for model in models):
            return tier
        if any(model.provider == provider for model in models):
            return str(next(model for model in models if model.provider == provider))
    raise InputError(f"No tier has a model of {provider}; add one under `tiers`, as `{provider}/MODEL`.")


@step
async def ask_provider(run: Run) -> Reply:
    """Answers the prompt, with the role's prompt first if one is named."""
    provider, role_name = run.inputs.options.get("provider", "claude"), run.inputs.options.get("role")
    if not run.inputs.prompt.strip():
        raise InputError("`ask` needs a prompt.")
    role = run.agent(role_name) if role_name else None
    tier = _model(run, provider, role)
    profile = Profile.model_validate({"tier": tier} | ({} if run.source.head.files else {"tools": []}))
    agent = Agent(provider, profile, role.prompt if role else "", role.shift if role else 0)
    change = await asyncio.to_thread(run.change_text, CHANGE_TOKENS)
    task = run.prompt("question", inputs=run.inputs, files="", change=change)
    # An override of the advisor of this name may point at another vendor; the provider that was asked must answer.
    explicit = tier if any(model.provider != provider for model in run.crew.models(agent)) else None
    try:
        answer = await run.ask(agent, Job(run.inputs.prompt[:200], task, str, model=explicit, keep_artifact=True))
    except UnavailableError as error:
        run.degrade(error.what, error.why, "there is no answer")
        return Reply(status="failed", provider=provider)
    return Reply(provider=provider, model=answer.model, answer=answer.value)
