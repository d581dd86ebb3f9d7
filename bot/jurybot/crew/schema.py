"""Turns pydantic types into the plain JSON Schema that every vendor accepts."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ValidationError

_KEPT = ("type", "description", "enum")
_MAX_PROBLEMS = 6


@lru_cache
def wire_schema(model: type[BaseModel], *, all_required: bool) -> dict[str, Any]:
    """Inlines references and drops the keywords that some vendor refuses. Validation still enforces those."""
    schema = model.model_json_schema()
    definitions = schema.get("$defs", {})

    def convert(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = definitions[node["$ref"].rsplit("/", 1)[1]] | node
        plain = {key: node[key] for key in _KEPT if key in node}
        if "const" in node:
            plain["enum"] = [node["const"]]
        if "anyOf" in node:
            plain["anyOf"] = [convert(option) for option in node["anyOf"]]
        if "items" in node:
            plain["items"] = convert(node["items"])
        if node.get("type") == "object":
            properties = {name: convert(field) for name, field in node.get("properties", {}).items()}
            required = list(properties) if all_required else node.get("required", [])
            plain |= {"properties": properties, "required": required, "additionalProperties": False}
        return plain

    return convert(schema)


def problems(error: ValidationError) -> str:
    """What is wrong with a model's JSON, in words that it can act on."""
    found = [f"{'.'.join(map(str, e['loc'])) or 'the whole'}: {e['msg']}" for e in error.errors()]
    return "; ".join(found[:_MAX_PROBLEMS])
