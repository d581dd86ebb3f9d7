"""Sorts vendors' failures into the few kinds that the gateway acts on."""

from collections.abc import Mapping

import httpx2

from jurybot.providers.wire import ProviderError

_QUOTA_CODES = ("quota", "spend_limit", "credit_balance", "billing")
_MAX_DETAIL = 200

TIMEOUT = httpx2.Timeout(None, connect=10)
"""The gateway keeps the time, so a client limits only how long it takes to connect."""


def status_fault(status: int, code: str, message: str, headers: Mapping[str, str]) -> ProviderError:
    """An HTTP error, or with status 200 an error event in the middle of a stream."""
    code = code.lower()
    detail = " ".join(message.split())[:_MAX_DETAIL].rstrip(".")
    cause = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
    if status == 402 or any(word in code for word in _QUOTA_CODES):
        return ProviderError("quota", "quota spent", billed=status == 200)
    if status == 200:
        return ProviderError("passing", f"the reply broke off: {detail or code}", billed=True)
    if status == 401 or "api_key_invalid" in code:
        return ProviderError("key", cause)
    # An organisation that keeps no data may not use a model that requires retention, and is told so with a 400.
    if status in (403, 404) or "model_not_found" in code or (status == 400 and "retention" in f"{code} {message}"):
        return ProviderError("model", cause)
    if (status in (408, 409, 429) or status >= 500) and headers.get("x-should-retry") != "false":
        wait = headers.get("retry-after", "")
        return ProviderError("passing", cause, retry_after=float(wait) if wait.replace(".", "", 1).isdigit() else None)
    return ProviderError("request", cause)


def connection_fault(error: BaseException) -> ProviderError:
    cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError | httpx2.UnsupportedProtocol):
        return ProviderError("unreachable", f"could not connect: {str(cause)[:_MAX_DETAIL] or 'timed out'}")
    return ProviderError("passing", "the connection was cut", billed=True)


def malformed_fault(error: Exception) -> ProviderError:
    return ProviderError("passing", f"the server's reply was malformed: {type(error).__name__}", billed=True)
