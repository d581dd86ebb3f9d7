"""Data inside an HTML comment: JSON, compressed, in letters that cannot end the comment."""

import base64
import zlib
from typing import TypeVar

from pydantic import BaseModel

MAX_BYTES = 16 * 1024 * 1024
PACKED = r"[A-Za-z0-9+/=]*"

M = TypeVar("M", bound=BaseModel)


def pack(data: BaseModel) -> str:
    return base64.b64encode(zlib.compress(data.model_dump_json(exclude_defaults=True).encode(), 9)).decode()


def unpack(model: type[M], text: str) -> M | None:
    """None if it is damaged."""
    try:
        unpacker = zlib.decompressobj()
        content = unpacker.decompress(base64.b64decode(text, validate=True), MAX_BYTES)
        return model.model_validate_json(content) if unpacker.eof else None
    except (ValueError, zlib.error):
        return None
