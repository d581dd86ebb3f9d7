"""Cuts a review's plan down to its budget, giving up breadth and depth before it gives up a line."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from jurybot.crew.routing import Seat

LOWEST_SHIFT = -2


@dataclass(frozen=True)
class Fitted:
    seats: list[Seat]
    dropped: list[str]
    lowered: list[str]


def limit_expensive(seats: Sequence[Seat], expensive: Collection[str], most: int, finders: Collection[str]) -> Fitted:
    """Keeps the `most` expensive agents that matter most: those that cover the change, then the other core finders."""
    wanted = [seat for seat in seats if seat.joins and seat.agent in expensive]
    wanted.sort(key=lambda seat: (not seat.covers, not seat.core, seat.agent not in finders))
    dropped = [seat.agent for seat in wanted[most:]]
    return Fitted([s.without("`max_expensive_runs`") if s.agent in dropped else s for s in seats], dropped, [])


def fit(seats: Sequence[Seat], load: Callable[[Seat], float], room: float, finders: Collection[str]) -> Fitted:
    """Drops domain agents, then steps tiers down, then drops every finder but one that covers the change.

    `load` is a seat's expected share of the budget. Within each stage the costliest seat goes first.
    """
    plan = {seat.agent: seat for seat in seats}

    def total() -> float:
        return sum(load(seat) for seat in plan.values() if seat.joins)

    def costliest(wanted: Callable[[Seat], bool]) -> list[Seat]:
        return sorted((seat for seat in plan.values() if seat.joins and wanted(seat)), key=load, reverse=True)

    def drop(candidates: list[Seat]) -> None:
        for seat in candidates:
            if total() > room and load(seat):
                plan[seat.agent] = seat.without("the budget has no room for it")

    drop(costliest(lambda seat: not seat.core))
    for shift in range(-1, LOWEST_SHIFT - 1, -1):
        for seat in costliest(lambda seat: True):
            if total() > room and shift < seat.shift and load(seat.shifted(shift)) < load(seat):
                plan[seat.agent] = seat.shifted(shift)
    drop(costliest(lambda seat: seat.agent in finders and not seat.covers))
    drop(costliest(lambda seat: seat.agent in finders)[:-1])

    # A late cut can free more than it had to, so tiers are raised again where they now fit.
    for seat in sorted(seats, key=lambda seat: not seat.covers):
        while (now := plan[seat.agent]).joins and now.shift < seat.shift:
            if total() - load(now) + load(now.shifted(now.shift + 1)) > room:
                break
            plan[seat.agent] = now.shifted(now.shift + 1)

    return Fitted(
        seats=list(plan.values()),
        dropped=[seat.agent for seat in seats if seat.joins and not plan[seat.agent].joins],
        lowered=[seat.agent for seat in seats if plan[seat.agent].joins and plan[seat.agent].shift < seat.shift],
    )
