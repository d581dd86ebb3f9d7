"""What a model server's script may return, besides a dict (sent as JSON text) or a str."""

from dataclasses import dataclass

STOP_REASONS = ("max_tokens", "refusal", "context", "pause", "schema_failed", "blocked")


class Tools:
    """Call tools: `Tools(("read_file", {"path": "a.py"}), ...)`."""

    def __init__(self, *calls, text=""):
        self.calls, self.text = calls, text


@dataclass
class Stop:
    """End abnormally, in the vendor's nearest form of one of `STOP_REASONS`."""

    reason: str
    text: str = ""

    def __post_init__(self):
        if self.reason not in STOP_REASONS:
            raise ValueError(f"{self.reason!r} is not one of {STOP_REASONS}")


@dataclass
class Error:
    """An HTTP error with the vendor's own body."""

    status: int
    code: str | None = None
    message: str = ""
    headers: dict | None = None


@dataclass
class StreamError:
    """An error event in the middle of a 200 stream; a 500 if the request was not streamed."""

    type: str = "overloaded_error"


@dataclass
class EndEarly:
    """The reply ends cleanly at the HTTP level, with no stop reason."""

    text: str = ""


class Cut:
    """The connection drops in the middle of the body."""


class Hang:
    """No answer until the server shuts down."""


class Garbage:
    """A 200 whose body is neither JSON nor events."""


@dataclass
class Slow:
    """Wait before the response begins."""

    seconds: float
    answer: object


@dataclass
class Billed:
    """Report these token counts instead. Setting `input` also reports no cached tokens."""

    answer: object
    input: int | None = None
    output: int | None = None
