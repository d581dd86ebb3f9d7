"""The budget. A call reserves the most that it can cost before it is sent, so concurrent calls cannot overspend."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from jurybot.providers.endpoints import UnavailableError

LEAST_OUTPUT = 2_000
"""A reply with less room than this would mostly be cut off."""


@dataclass(frozen=True, eq=False)
class Reservation:
    cost: float
    prompt: int
    output: int


class Ledger:
    def __init__(self, max_cost: float, max_tokens: int | None = None) -> None:
        self.max_cost = max_cost
        self.max_tokens = max_tokens
        self.cost = 0.0
        self.tokens = 0
        self._open: set[Reservation] = set()
        self._settled = asyncio.Event()

    async def reserve(self, prompt: int, output: int, cost_of: Callable[[int], float], hold: float = 0) -> Reservation:
        """Waits for room. With no other call in flight it shortens the reply to fit, and only then refuses.

        `cost_of` gives the call's highest cost for a reply length. `hold` is the share kept back for later steps.
        """
        while True:
            wanted = Reservation(cost_of(output), prompt, output)
            limit = self._limit_passed(wanted, 1 - hold)
            if limit is None:
                self._open.add(wanted)
                return wanted
            if self._open:
                await self._settled.wait()
            elif output > LEAST_OUTPUT:
                output = max(LEAST_OUTPUT, output * 3 // 4)
            else:
                raise UnavailableError("budget", f"{limit} leaves no room for another call")

    def settle(self, reservation: Reservation, cost: float, tokens: int) -> None:
        self._open.remove(reservation)
        self.cost += cost
        self.tokens += tokens
        self._settled.set()
        self._settled = asyncio.Event()

    def _limit_passed(self, wanted: Reservation, share: float) -> str | None:
        calls = [*self._open, wanted]
        if wanted.cost and self.cost + sum(call.cost for call in calls) > self.max_cost * share:
            return f"`max_cost` of ${self.max_cost:g}"
        tokens = self.tokens + sum(call.prompt + call.output for call in calls)
        if self.max_tokens is not None and tokens > self.max_tokens * share:
            return f"`max_tokens` of {self.max_tokens:,}"
        return None
