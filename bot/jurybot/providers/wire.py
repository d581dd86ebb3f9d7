"""A conversation in no vendor's format, and the port that each adapter implements."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Stop = Literal["done", "tools", "paused", "cut_off", "too_long", "refused", "broken"]
"""`broken` is a reply that must be discarded, such as a stream that ended early."""

Fault = Literal["passing", "busy", "unreachable", "key", "quota", "model", "request"]
"""The first three are worth a retry; `busy` is one model's. `key` and `quota` end the provider, and `model` a model."""

# What an SDK raises when a server answers 200 with something other than its protocol.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, AssertionError, RuntimeError)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, if the model wrote it well."""


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Message:
    """Our turn: tool results first, then text."""

    text: str = ""
    shared: tuple[str, ...] = ()
    """Comes before `text`, and is the same for other agents, so it is worth caching."""
    results: tuple[ToolResult, ...] = ()

    @property
    def full_text(self) -> str:
        return "\n\n".join(filter(None, (*self.shared, self.text)))


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    """Neither read from the cache nor written to it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output


@dataclass(frozen=True)
class Reply:
    """The model's turn."""

    stop: Stop
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    tokens: Tokens | None = None
    """None if the vendor did not say."""
    detail: str = ""
    """The vendor's own word for an abnormal stop."""
    echo: Any = None
    """The turn in its vendor's format. It is sent back unchanged, since its reasoning is signed."""


@dataclass(frozen=True)
class Request:
    system: str
    turns: tuple[Message | Reply, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None
    max_output: int = 16_000
    effort: str | None = None
    temperature: float | None = None
    model: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


class ProviderError(Exception):
    def __init__(self, fault: Fault, why: str, *, billed: bool = False, retry_after: float | None = None) -> None:
        super().__init__(why)
        self.fault = fault
        self.billed = billed
        """Whether the vendor may have begun to answer, so that the call counts in full."""
        self.retry_after = retry_after


class Adapter(Protocol):
    async def send(self, request: Request, began: Callable[[], None]) -> Reply:
        """Makes one attempt. Calls `began` once the reply is streaming, and raises only `ProviderError`."""

    async def close(self) -> None: ...


def transcript(turns: Sequence[Message | Reply]) -> str:
    """A conversation as plain text, for a reader that did not take part in it."""
    parts = []
    for turn in turns:
        if isinstance(turn, Message):
            parts += [f"[{r.call.name} {r.call.arguments} returned]\n{r.text}" for r in turn.results]
            parts.append(turn.full_text)
        elif turn.text:
            parts.append(f"[You replied]\n{turn.text}")
    return "\n\n".join(filter(None, parts))
