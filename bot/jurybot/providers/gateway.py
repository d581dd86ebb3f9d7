"""The one door to every model: policy, budget, deadlines, the shared cache and the trace."""

import asyncio
import contextlib
import importlib
import json
import threading
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from jurybot.config import Model
from jurybot.findings.result import CallUsage, Usage
from jurybot.journal.folder import Journal
from jurybot.providers.endpoints import Endpoint, UnavailableError
from jurybot.providers.ledger import Ledger, Reservation
from jurybot.providers.models import ModelRef, ModelTable, highest_price, price
from jurybot.providers.wire import Adapter, Message, ProviderError, Reply, Request, Tokens

CALLS_AT_ONCE = 8
"""For each provider, so that one that hangs cannot hold up another."""
CONTACT_WAIT_SECONDS = 3
CACHE_WAIT_SECONDS = 10
CACHE_WORTH_CHARS = 4_000

_ADAPTERS = {
    "anthropic": "anthropic_messages",
    "openai-responses": "openai_responses",
    "openai-chat": "openai_chat",
    "gemini": "gemini",
    "program": "programs",
}


@dataclass(frozen=True)
class Caller:
    step: str
    agent: str
    span: int
    deadline: float
    """On the monotonic clock."""
    hold: float = 0
    """The share of the budget that this call must leave for later steps."""


class Gateway:
    def __init__(
        self,
        endpoints: Mapping[str, Endpoint],
        models: ModelTable,
        ledger: Ledger,
        journal: Journal,
        env: Mapping[str, str],
        closed: UnavailableError | None = None,
    ) -> None:
        self.endpoints = endpoints
        self.models = models
        self.ledger = ledger
        self.journal = journal
        self.closed = closed
        """Why no model may be called, if so."""
        self.calls: list[CallUsage] = []
        self.notes: dict[str, None] = {}
        self.down: dict[object, UnavailableError] = {}
        """What is known to fail: a provider's name, a `ModelRef`, or either of them paired with an agent."""
        self.answered: dict[object, float] = {}
        """When a provider, or a (provider, agent) pair, last answered."""
        self.silence: dict[str, float] = defaultdict(float)
        """Seconds spent waiting for a provider that has yet to send anything."""
        self.heard: set[str] = set()
        """The providers that have at least begun a reply."""
        self._contact: dict[str, asyncio.Event] = {}
        self._env = env
        self._adapters: dict[str, Adapter] = {}
        self._importing = threading.Lock()
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(CALLS_AT_ONCE))
        self._caching: dict[int, asyncio.Event] = {}
        self._timeouts: set[asyncio.Timeout] = set()

    def problem(self, model: ModelRef, agent: str = "") -> UnavailableError | None:
        """Why this model cannot be called now, if so."""
        endpoint = self.endpoints.get(model.provider)
        if endpoint is None:
            return self.closed or UnavailableError(model.provider, "no provider has this name under `providers`")
        known = (self.down.get(key) for key in (model.provider, model, (model.provider, agent), (model, agent)))
        return self.closed or endpoint.problem or next(filter(None, known), None)

    def first_usable(self, models: Sequence[ModelRef], agent: str = "") -> ModelRef:
        problems = []
        for model in models:
            problem = self.problem(model, agent)
            if problem is None:
                return model
            problems.append(problem)
        last = next((problem for problem in reversed(problems) if not problem.unset), problems[0])
        raise UnavailableError(last.what or agent, last.why, unset=last.unset)

    def blame(self, what: str, why: str) -> tuple[str, str]:
        """An agent's failure was its provider's, if the provider went on to prove down."""
        for provider in self.endpoints:
            failed = self.down.get((provider, what))
            if failed and failed.why == why and provider in self.down:
                return provider, self.down[provider].why
        return what, why

    def facts(self, model: ModelRef) -> Model:
        # A subscription has no price per token.
        is_program = self.endpoints[model.provider].api == "program"
        return Model(takes_effort=False) if is_program else self.models.facts(model)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes[text] = None
            self.journal.emit("warning", name=text)

    def forgive(self, agent: str) -> None:
        """Lets an agent try again after failures that may have passed."""
        self.down = {key: why for key, why in self.down.items() if not (isinstance(key, tuple) and key[1] == agent)}

    def stop(self, why: str) -> None:
        """Ends the calls in flight and refuses new ones. The run goes on without models, and keeps what it has."""
        self.closed = UnavailableError("budget", why)
        for timeout in self._timeouts:
            if not timeout.expired():
                timeout.reschedule(0)

    @contextlib.asynccontextmanager
    async def until(self, deadline: float) -> AsyncIterator[None]:
        """Raises `TimeoutError` at the deadline, or when the gateway is stopped."""
        async with asyncio.timeout(max(0, deadline - time.monotonic())) as timeout:
            self._timeouts.add(timeout)
            try:
                yield
            finally:
                self._timeouts.remove(timeout)

    async def load(self, providers: Iterable[str]) -> None:
        """Imports those providers' SDKs, which takes seconds: only the ones in use are ever imported."""
        for name in sorted(set(providers) - set(self._adapters)):
            await asyncio.to_thread(self._load, self.endpoints[name])

    def _load(self, endpoint: Endpoint) -> None:
        with self._importing:
            if endpoint.name in self._adapters or endpoint.name in self.down or endpoint.problem or self.closed:
                return
            module = importlib.import_module(f"jurybot.providers.{_ADAPTERS[endpoint.api]}")
            try:
                self._adapters[endpoint.name] = module.connect(endpoint, self._env)
            except ProviderError as error:
                self.down[endpoint.name] = UnavailableError(endpoint.name, str(error))

    async def close(self) -> None:
        for adapter in self._adapters.values():
            await adapter.close()

    @contextlib.asynccontextmanager
    async def contact(self, provider: str, deadline: float) -> AsyncIterator[None]:
        """A provider's first call gets a head start, so that one that is down is not asked once for each shard."""
        await self.load([provider])
        own = asyncio.Event()
        first = self._contact.setdefault(provider, own)
        if first is not own:
            with contextlib.suppress(TimeoutError):
                async with self.until(min(deadline, time.monotonic() + CONTACT_WAIT_SECONDS)):
                    await first.wait()
            first.set()
        try:
            yield
        finally:
            own.set()

    async def attempt(
        self, caller: Caller, model: ModelRef, request: Request, prompt_bound: int, on_send: Callable[[], None]
    ) -> Reply:
        """Sends a request once, within the budget, and records what it cost whatever becomes of it."""
        facts = self.facts(model)
        async with self._cache_turn(model, request) as streaming, self._slots[model.provider]:

            def began() -> None:
                streaming()
                self.heard.add(model.provider)
                self._contact[model.provider].set()

            reservation = await self.ledger.reserve(
                prompt_bound, request.max_output, lambda out: highest_price(facts, prompt_bound, out), caller.hold
            )
            # While this call waited, another may have found the provider down.
            if self.problem(model, caller.agent):
                self.ledger.settle(reservation, 0, 0)
                self.first_usable([model], caller.agent)
            headers = {"x-jurybot-run": self.journal.id, "x-jurybot-step": caller.step, "x-jurybot-agent": caller.agent}
            request = replace(request, model=model.id, max_output=reservation.output, headers=headers)
            start = time.monotonic()
            tokens: Tokens | None = None
            error: str | None = "stopped before it finished"
            on_send()
            try:
                reply = await self._adapters[model.provider].send(request, began)
                began()
                tokens = reply.tokens
                error = None if reply.stop in ("done", "tools", "paused") else f"{reply.stop}: {reply.detail}"
                return reply
            except ProviderError as fault:
                tokens, error = None if fault.billed else Tokens(), str(fault)
                raise
            finally:
                self._record(caller, model, reservation, tokens, time.monotonic() - start, error)

    @contextlib.asynccontextmanager
    async def _cache_turn(self, model: ModelRef, request: Request) -> AsyncIterator[Callable[[], None]]:
        """Claude's cache is readable only once the first reply streams, so calls with its prefix wait for that."""
        first = request.turns[0]
        shared = first.shared if isinstance(first, Message) else ()
        streaming = asyncio.Event()
        if self.endpoints[model.provider].api == "anthropic" and sum(map(len, shared)) >= CACHE_WORTH_CHARS:
            prefix = hash((model, request.system, shared, json.dumps(request.schema), *(t.name for t in request.tools)))
            leader = self._caching.setdefault(prefix, streaming)
            if leader is not streaming:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(CACHE_WAIT_SECONDS):
                        await leader.wait()
        try:
            yield streaming.set
        finally:
            streaming.set()

    def _record(
        self,
        caller: Caller,
        model: ModelRef,
        reservation: Reservation,
        reported: Tokens | None,
        seconds: float,
        error: str | None,
    ) -> None:
        tokens = reported or Tokens(input=reservation.prompt, output=reservation.output)
        cost = price(self.facts(model), tokens)
        if reported is None and cost is not None:
            cost = reservation.cost
        self.ledger.settle(reservation, cost or 0, tokens.total)
        if tokens.total:
            self.calls.append(
                CallUsage(
                    step=caller.step,
                    agent=caller.agent,
                    provider=model.provider,
                    model=model.id,
                    input_tokens=tokens.input,
                    cache_read_tokens=tokens.cache_read,
                    cache_write_tokens=tokens.cache_write,
                    output_tokens=tokens.output,
                    cost_usd=cost,
                    estimated=reported is None,
                )
            )
        self.journal.emit(
            "model_call",
            step=caller.step,
            agent=caller.agent,
            span=caller.span,
            name=model.id,
            provider=model.provider,
            seconds=round(seconds, 3),
            input_tokens=tokens.prompt,
            output_tokens=tokens.output,
            cost_usd=cost,
            error=error,
        )

    def usage(self) -> Usage:
        unpriced = [call.model for call in self.calls if call.cost_usd is None]
        cost = None if unpriced and len(unpriced) == len(self.calls) else round(self.ledger.cost, 6)
        return Usage(cost_usd=cost, unpriced=sorted(set(unpriced)), seconds=self.journal.elapsed, calls=self.calls)
