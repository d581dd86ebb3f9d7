"""Reads from lines of code which names are worth following, and in which direction."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from jurybot.code.extract import Definition
from jurybot.evidence.paragraphs import KEYWORDS, called_as

# How much a name's definition matters, and how much its other uses do, by the way that it is written.
CALLED = 1, 0.1
ASSIGNED = 0.15, 0.3
MEMBER = 0.4, 0.15
VARIABLE = 0.1, 0.15
CALLERS = 0.6
"""How much the users of a function matter, against the definition of one that it calls."""

_USE = re.compile(r"(?:(\b\w++)?(\??\.|->|::|@))?\b([^\W\d]\w+)(?=([?!]?\(|\s*(?:[-+*/|&:]|\|\|)?=(?![=>~])|\+\+|--)?)")


@dataclass(slots=True)
class Lead:
    definition: float = 0
    uses: float = 0
    qualifiers: set[str] = field(default_factory=set)
    """What precedes the name: `cart` in `cart.total`, `?` for an expression, or nothing."""

    @property
    def weight(self) -> float:
        """A name has more uses than definitions, so they count for more."""
        return self.definition + 3 * self.uses


class Leads(dict[tuple[str, str], Lead]):
    """By the path in which a name was read, and the name."""

    def __missing__(self, key: tuple[str, str]) -> Lead:
        return self.setdefault(key, Lead())

    def read(self, path: str, lines: Iterable[str], weight: float) -> None:
        for line in lines:
            for qualifier, dot, name, after in _USE.findall(line):
                if name not in KEYWORDS:
                    plain = MEMBER if dot or name[0].isupper() else VARIABLE
                    definition, uses = CALLED if after.endswith("(") else ASSIGNED if after else plain
                    lead = self[path, name]
                    lead.definition = max(lead.definition, definition * weight)
                    lead.uses = max(lead.uses, uses * weight)
                    lead.qualifiers.add((qualifier or "?") if dot else "")

    def want_callers(self, definition: Definition, weight: float) -> None:
        lead = self[definition.path, called_as(definition)]
        lead.uses = max(lead.uses, CALLERS * weight)
