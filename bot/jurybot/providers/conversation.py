"""One agent's exchange with a tier of models: retries, stop reasons, and falling back to the next model."""

import asyncio
import json
import random
import time
from collections.abc import Sequence
from dataclasses import replace

from jurybot.providers.endpoints import Endpoint, UnavailableError
from jurybot.providers.gateway import Caller, Gateway
from jurybot.providers.models import ModelRef
from jurybot.providers.wire import Message, ProviderError, Reply, Request, ToolResult, transcript

ATTEMPTS = 3
BACKOFF_SECONDS = 0.5
MAX_PAUSES = 3
FRAMING_TOKENS = 1_000
"""What a vendor adds to a prompt: its instructions for tools and for the output format."""
CHARS_PER_TOKEN = 3
NO_TOOLS = "\n\nYou have no tools in this conversation. Work from what you are shown, and claim nothing beyond it."

_OUT_OF_TIME = "the time limit was reached"
_STOPS = {
    "cut_off": "its reply was cut off",
    "too_long": "the prompt is too long for the model",
    "broken": "its reply was empty or ended early",
}


class _NextModel(Exception):
    """This model cannot answer, but the next one of the tier might."""


class Conversation:
    """History is append-only, and a retry resends the same request, so no tool ever runs twice."""

    def __init__(self, gateway: Gateway, caller: Caller, models: Sequence[ModelRef], request: Request) -> None:
        self._gateway = gateway
        self._caller = caller
        self._models = list(models)
        self._request = replace(request, system=gateway.journal.redact(request.system))
        self.redact_data = gateway.journal.redact.data
        self.model: ModelRef | None = None
        self.turns: list[Message | Reply] = []
        self.last_reply: Reply | None = None
        """What the model last sent, even if it could not be used."""

    @property
    def prompt(self) -> str:
        """All that the model was last sent, as plain text."""
        turns = self.turns[:-1] if self.turns and isinstance(self.turns[-1], Reply) else self.turns
        return f"{(self._fitted(self.model) if self.model else self._request).system}\n\n{transcript(turns)}"

    @property
    def room(self) -> int | None:
        """How many more characters fit in the model's context window beside a reply, if a window is set."""
        window = self.model and self._gateway.endpoints[self.model.provider].context_window
        if not self.model or not window:
            return None
        request, last = self._fitted(self.model), self.turns[-1]
        counted = last.tokens.total if isinstance(last, Reply) and last.tokens else 0
        return (window - request.max_output - (counted or len(self.prompt) // CHARS_PER_TOKEN)) * CHARS_PER_TOKEN

    async def send(self, message: Message) -> Reply:
        """Returns a finished reply or a request for tools. Anything else is an `UnavailableError`."""
        redact = self._gateway.journal.redact
        results = tuple(ToolResult(result.call, redact(result.text), result.failed) for result in message.results)
        self.turns.append(Message(redact(message.text), tuple(map(redact, message.shared)), results))
        while True:
            model = self._gateway.first_usable(self._models, self._caller.agent)
            if self.model not in (None, model) and len(self.turns) > 1:
                # Signed reasoning is valid for one model only, so the next one gets the history as plain text.
                self.turns = [Message(redact(transcript(self.turns)))]
            self.model = model
            try:
                return await self._finish_turn(model)
            except _NextModel:
                continue
            except UnavailableError:
                # Another call may have found this model down, while the next of its tier is not.
                if not self._models or not self._gateway.problem(model, self._caller.agent):
                    raise

    async def _finish_turn(self, model: ModelRef) -> Reply:
        request = self._fitted(model)
        retried = False
        for _ in range(MAX_PAUSES + 2):
            async with self._gateway.contact(model.provider, self._caller.deadline):
                reply = await self._with_retries(model, replace(request, turns=tuple(self.turns)))
            self.last_reply = reply
            stop = (
                "broken" if reply.stop in ("done", "tools") and not (reply.text.strip() or reply.calls) else reply.stop
            )
            if stop in ("done", "tools", "paused"):
                self.turns.append(reply)
                if stop != "paused":
                    return reply
            elif stop == "refused":
                self._models.remove(model)
                if not self._models:
                    raise UnavailableError(self._caller.agent, f"{model.id} refused: {reply.detail}")
                self._gateway.note(f"{model.id} refused {self._caller.agent}, so the next model of its tier was tried.")
                raise _NextModel
            elif retried or stop == "too_long":
                raise UnavailableError(self._caller.agent, _STOPS[stop])
            else:
                retried = True
                if stop == "cut_off" and not self._gateway.endpoints[model.provider].context_window:
                    request = replace(request, max_output=request.max_output * 2)
        raise UnavailableError(self._caller.agent, "the model kept pausing")

    def _fitted(self, model: ModelRef) -> Request:
        """The request, less what this model or its server does not accept."""
        request = self._request
        endpoint = self._gateway.endpoints[model.provider]
        if not endpoint.tools:
            request = replace(request, tools=(), system=request.system + NO_TOOLS)
        if endpoint.context_window:
            request = replace(request, max_output=min(request.max_output, endpoint.context_window // 4))
        if not self._gateway.facts(model).takes_effort:
            request = replace(request, effort=None)
        if request.temperature is not None and endpoint.api not in ("openai-chat", "gemini"):
            self._gateway.note(f"`temperature` is set for {self._caller.agent}, but its model takes none.")
            request = replace(request, temperature=None)
        return request

    async def _with_retries(self, model: ModelRef, request: Request) -> Reply:
        gateway, caller = self._gateway, self._caller
        since = time.monotonic()
        endpoint = gateway.endpoints[model.provider]
        latest = min(caller.deadline, since + endpoint.timeout)
        # A program has made its own retries by the time that it fails.
        attempts = 1 if endpoint.api == "program" else ATTEMPTS
        broke_off = 0
        for attempt in range(1, attempts + 1):
            try:
                reply = await self._timed(model, request)
            except ProviderError as error:
                broke_off += error.billed
                wait = error.retry_after or BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
                hopeless = attempt == attempts or broke_off > 1 or time.monotonic() + wait >= latest
                if hopeless or error.fault not in ("passing", "busy", "unreachable"):
                    raise self._give_up(model, error, since) from error
                await self._sleep(wait)
            else:
                gateway.answered[model.provider] = gateway.answered[model.provider, caller.agent] = time.monotonic()
                return reply
        raise AssertionError("the last attempt returns or raises")

    async def _sleep(self, seconds: float) -> None:
        try:
            async with self._gateway.until(time.monotonic() + seconds):
                await asyncio.Event().wait()
        except TimeoutError:
            return

    async def _timed(self, model: ModelRef, request: Request) -> Reply:
        gateway, caller = self._gateway, self._caller
        gateway.first_usable([model], caller.agent)
        provider = model.provider
        # The time limit of a provider that has never made a sound is for the whole run, not for each round.
        lost = 0 if provider in gateway.heard else gateway.silence[provider]
        limit = gateway.endpoints[provider].timeout - lost
        if time.monotonic() >= caller.deadline:
            raise UnavailableError("budget", _OUT_OF_TIME)
        sent: list[float] = []
        try:
            async with gateway.until(caller.deadline), asyncio.timeout(None) as call_timeout:

                def on_send() -> None:
                    sent.append(time.monotonic())
                    call_timeout.reschedule(min(sent[0] + limit, caller.deadline + 1))

                return await gateway.attempt(caller, model, request, _prompt_bound(request), on_send)
        except TimeoutError:
            gateway.first_usable([model], caller.agent)
            # An agent that was answering until its step's time ran out has not hung, and may serve a later step.
            if not sent or ((provider, caller.agent) in gateway.answered and not call_timeout.expired()):
                raise UnavailableError("budget", _OUT_OF_TIME) from None
            waited = lost + time.monotonic() - sent[0]
            gateway.silence[provider] = max(gateway.silence[provider], waited)
            is_dead = call_timeout.expired() and provider not in gateway.heard
            hang = ProviderError("unreachable" if is_dead else "passing", f"timed out after {waited:.0f} s")
            raise self._give_up(model, hang, sent[0]) from None

    def _give_up(self, model: ModelRef, error: ProviderError, since: float) -> Exception:
        """Remembers how far the failure reaches, so that it is noticed once and not once for each shard."""
        gateway, agent, provider = self._gateway, self._caller.agent, model.provider
        why = str(error)
        has_other = any(other != model and gateway.problem(other, agent) is None for other in self._models)
        if error.fault == "key":
            why = f"{_refusal(gateway.endpoints[provider])}, {why}"
        if error.fault in ("key", "quota", "unreachable"):
            gateway.down.setdefault(provider, UnavailableError(provider, why))
        elif error.fault == "model":
            gateway.down[model] = UnavailableError("", f"{model.id} is not available, {why}")
            if has_other:
                gateway.note(f"{model.id} is not available, so the next model of its tier was tried.")
        elif error.fault == "busy" and has_other:
            gateway.down[model, agent] = UnavailableError(agent, why)
            gateway.note(f"{model.id} was too busy, so the next model of its tier was tried.")
        elif error.fault in ("passing", "busy") and gateway.answered.get((provider, agent), 0) < since:
            gateway.down.setdefault((provider, agent), UnavailableError(agent, why))
            failing = [key for key in gateway.down if isinstance(key, tuple) and key[0] == provider]
            if len(failing) > 1 and provider not in gateway.answered:
                gateway.down.setdefault(provider, UnavailableError(provider, why))
        else:
            return UnavailableError(agent, why)
        return _NextModel()


def _refusal(endpoint: Endpoint) -> str:
    if endpoint.api == "program":
        return "its login is missing or was refused"
    return f"the key in `{endpoint.key_variable}` was refused" if endpoint.key_variable else "it needs an `api_key_env`"


def _prompt_bound(request: Request) -> int:
    """No tokenizer makes more than one token of a byte. Earlier turns count as the vendor counted them."""
    fixed = request.system + json.dumps([request.schema, *(vars(tool) for tool in request.tools)])
    bound = FRAMING_TOKENS + len(fixed.encode())
    for turn in request.turns:
        if isinstance(turn, Reply) and turn.tokens and turn.tokens.prompt:
            bound = FRAMING_TOKENS + turn.tokens.total
        else:
            bound += len(transcript([turn]).encode(errors="replace"))
    return bound
