"""What OpenAI's two APIs share: the key, the error body and the rules for tools and output formats."""

import re

from tests.servers.answers import Error
from tests.servers.calls import require
from tests.servers.schema_rules import check_openai_strict
from tests.servers.wire import Wire

KEY = "sk-openai-loopback-key-for-tests"
DEFAULT_CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
REFUSAL = "I can't help with that."


class OpenAIWire(Wire):
    def check_named_schema(self, kind, holder, key):
        name = holder.get("name", "")
        require(re.fullmatch(r"[\w-]{1,64}", name), f"Missing or invalid parameter: the 'name' of a {kind}.")
        if holder.get("strict"):
            check_openai_strict(f"{kind} '{name}'", holder.get(key))

    def as_error(self, reply):
        if reply.stop == "context":
            return Error(400, "context_length_exceeded", "Your input exceeds the context window of this model.")
        return None

    def error(self, error):
        code = error.code or DEFAULT_CODES.get(error.status)
        kind = "server_error" if error.status >= 500 else "invalid_request_error"
        if error.status == 429:
            kind = "tokens" if code == "rate_limit_exceeded" else "insufficient_quota"
        message = error.message or (code or kind).replace("_", " ")
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}
