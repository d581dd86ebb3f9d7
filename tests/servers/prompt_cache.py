"""Anthropic's prompt cache: what a request reads from it, and what it leaves for later requests."""

import hashlib
import json

from tests.servers.calls import Usage, require

MAX_BREAKPOINTS = 4
LOOK_BACK = 20


def unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control" and value is not None}


def _size(block):
    content = block.get("text", block.get("content", block.get("thinking", block)))
    return len(content if isinstance(content, str) else json.dumps(content))


class PromptCache:
    """Entries never expire, since no test lasts five minutes."""

    def __init__(self):
        self._entries = set()

    def look_up(self, model, blocks, automatic):
        """Price `(place, block)` pairs, given in prefix order. Returns the usage, and the keys to `store`."""
        marks = {index for index, (_, block) in enumerate(blocks) if block.get("cache_control")}
        if automatic:
            marks.add(len(blocks) - 1)
        require(
            len(marks) <= MAX_BREAKPOINTS,
            f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {len(marks)}.",
        )
        prefix, size, keys, tokens = hashlib.sha256(model.encode()), 0, [], []
        for place, block in blocks:
            prefix.update(json.dumps([place, unmarked(block)], sort_keys=True).encode())
            size += _size(block)
            keys.append(prefix.digest())
            tokens.append(size // 4)
        minimum = 4096 if model.startswith("claude-haiku-4-5") else 512
        marks = [mark for mark in marks if tokens[mark] >= minimum]
        reach = {index for mark in marks for index in range(max(0, mark - LOOK_BACK), mark + 1)}
        read = max((tokens[index] for index in reach if keys[index] in self._entries), default=0)
        cached = max((tokens[mark] for mark in marks), default=0)
        usage = Usage(input=max(1, tokens[-1] - cached), cache_write=cached - read, cache_read=read)
        return usage, [keys[mark] for mark in marks]

    def store(self, keys):
        self._entries.update(keys)
