"""The parts of JSON Schema that each vendor's constrained decoding refuses."""

from tests.servers.calls import require

_SHARED = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf", "$ref"}
_SHARED |= {"$defs", "definitions", "$schema", "title", "description", "default", "format", "pattern", "minItems"}
_ANTHROPIC = _SHARED | {"allOf", "examples"}
_OPENAI = _SHARED | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "maxItems"}
_OPENAI |= {"minLength", "maxLength", "examples"}
_TYPED = {"type", "anyOf", "allOf", "$ref", "enum", "const"}


def _children(node, definitions):
    for key in ("properties", "$defs", "definitions") if definitions else ("properties",):
        yield from node.get(key, {}).values()
    for key in ("anyOf", "allOf"):
        yield from node.get(key, [])
    if "items" in node:
        yield node["items"]


def subschemas(node, definitions=True):
    yield node
    if isinstance(node, dict):
        for child in _children(node, definitions):
            yield from subschemas(child, definitions)


def _resolve(root, ref):
    if not ref.startswith("#"):
        return None
    for name in ref.split("/")[1:]:
        root = root.get(name) if isinstance(root, dict) else None
    return root


def _recursive(root, start, seen=()):
    refs = {node["$ref"] for node in subschemas(start, definitions=False) if "$ref" in node}
    return any(ref in seen or _recursive(root, _resolve(root, ref), (*seen, ref)) for ref in refs)


def _common_problems(schema, keywords):
    for node in subschemas(schema):
        if not isinstance(node, dict) or not node.keys() & (_TYPED | {"oneOf"}):
            yield "schema must have a 'type' key"
            return
        for keyword in sorted(node.keys() - keywords):
            yield f"property '{keyword}' is not supported"
        if "object" in node.get("type", "") and node.get("additionalProperties") is not False:
            yield "For 'object' type, 'additionalProperties' must be explicitly set to false"
        if "$ref" in node and _resolve(schema, node["$ref"]) is None:
            yield f"reference '{node['$ref']}' is external or cannot be resolved"


def check_anthropic(schemas):
    """`schemas` maps a place in the request to its schema; the complexity limits count all of them together."""
    properties = []
    for where, schema in schemas.items():
        problem = next(_common_problems(schema, _ANTHROPIC), None)
        require(not problem, f"{where}: {problem}")
        require(not _recursive(schema, schema), f"{where}: Circular reference detected in schema definitions")
        for node in subschemas(schema):
            require(node.get("minItems", 0) <= 1, f"{where}: 'minItems' values other than 0 or 1 are not supported")
            properties += [(name in node.get("required", []), sub) for name, sub in node.get("properties", {}).items()]
    optional = sum(not required for required, _ in properties)
    unions = sum("anyOf" in sub or isinstance(sub.get("type"), list) for _, sub in properties)
    require(optional <= 24, f"Schemas contain too many optional parameters ({optional}); the limit is 24")
    require(unions <= 16, f"Schemas contain too many parameters with union types ({unions}); the limit is 16")


def _strict_problems(schema):
    if not isinstance(schema, dict) or schema.get("type") != "object":
        yield "schema must be a JSON Schema of 'type: \"object\"'"
    yield from _common_problems(schema, _OPENAI)
    for node in subschemas(schema):
        if set(node.get("properties", {})) != set(node.get("required", [])):
            yield "'required' is required to be supplied and to be an array including every key in properties"
        if "$ref" in node and len(node) > 1:
            yield f"$ref cannot have keywords {sorted(node.keys() - {'$ref'})}"
        if node.get("type") == "array" and "items" not in node:
            yield "array schema missing items"


def check_openai_strict(where, schema):
    problem = next(_strict_problems(schema), None)
    require(not problem, f"Invalid schema for {where}: {problem}.", code="invalid_json_schema")
