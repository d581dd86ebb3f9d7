"""What every API's wire module provides. One instance handles one request."""

from tests.servers.calls import Usage, prompt_tokens


class Wire:
    """Subclasses set `api` and define four methods.

    - `read()` fills in the call, or raises `Refused`.
    - `error(error)` is the body of an HTTP error.
    - `whole(reply)` is the body of a plain response, and `events(reply)` that of a streamed one.
    """

    def __init__(self, server, call):
        self.server, self.call, self.body = server, call, call.body

    def input_usage(self):
        return Usage(input=prompt_tokens(self.call))

    def as_error(self, reply):
        """The `Error` to send, where this API has no 200 form of the reply's stop reason."""

    def begin(self):
        """The response is about to start."""
