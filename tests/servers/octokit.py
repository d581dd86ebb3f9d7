"""Checks against GitHub's own published API descriptions, which share nothing with the server in this package.

Install them with `npm ci --ignore-scripts` in tests/servers/contracts.
"""

import functools
import json
import re
from pathlib import Path

import graphql
import jsonschema

PACKAGES = Path(__file__).parent / "contracts" / "node_modules" / "@octokit"
OPENAPI = PACKAGES / "openapi" / "generated" / "api.github.com.json"
GRAPHQL = PACKAGES / "graphql-schema" / "schema.graphql"
EXAMPLES = PACKAGES / "webhooks-examples" / "api.github.com" / "index.json"
MAY_HOLD_SLASHES = ("ref", "basehead", "base", "head", "path")


def available():
    return all(path.exists() for path in (OPENAPI, GRAPHQL, EXAMPLES))


def check(requests):
    """Every way in which these `GitHubServer.requests` depart from the descriptions."""
    problems = []
    for request in requests:
        found = _graphql_problems(request.body["query"]) if request.path == "/graphql" else _rest_problems(request)
        problems += [f"{request.method} {request.path}: {problem}" for problem in found]
    return problems


def example_events(name):
    """Recorded payloads of one event, as copies that the caller may change."""
    return json.loads(json.dumps([e for event in _load(EXAMPLES) if event["name"] == name for e in event["examples"]]))


@functools.cache
def graphql_schema():
    return graphql.build_schema(GRAPHQL.read_text(encoding="utf-8"), assume_valid=True, no_location=True)


@functools.cache
def _load(path):
    return json.loads(path.read_bytes())


@functools.cache
def _graphql_problems(query):
    try:
        document = graphql.parse(query)
    except graphql.GraphQLSyntaxError as error:
        return [error.message]
    return [error.message for error in graphql.validate(graphql_schema(), document)]


def _operation(method, path):
    """The operation whose path template fits with the most literal text."""
    fitting = []
    for template, operations in _load(OPENAPI)["paths"].items():
        literals = re.split(r"\{[^}]+\}", template)
        if method in operations and all(literal in path for literal in literals):
            holes = [".+" if name in MAY_HOLD_SLASHES else "[^/]+" for name in re.findall(r"\{([^}]+)\}", template)]
            if re.fullmatch("".join(re.escape(a) + b for a, b in zip(literals, [*holes, ""], strict=True)), path):
                fitting.append((sum(map(len, literals)), operations[method]))
    return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _plain(node):
    """OpenAPI 3.0 as JSON Schema, with references inlined. Unlisted properties are refused, as they are typos."""
    if isinstance(node, list):
        return [_plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _plain(functools.reduce(dict.get, node["$ref"].split("/")[1:], _load(OPENAPI)))
    node = {key: _plain(value) for key, value in node.items() if key != "examples"}
    if node.get("type") == "object" and "properties" in node:
        node.setdefault("additionalProperties", False)
    return {"anyOf": [node, {"type": "null"}]} if node.get("nullable") is True else node


def _schema_problems(where, schema, value):
    for error in jsonschema.Draft4Validator(schema).iter_errors(value):
        yield f"{'.'.join([where, *map(str, error.absolute_path)])}: {error.message[-200:]}"


def _rest_problems(request):
    operation = _operation(request.method.lower(), request.path)
    if operation is None:
        yield "no such operation"
        return
    parameters = {p["name"]: p["schema"] for p in _plain(operation.get("parameters", [])) if p["in"] == "query"}
    for name, text in request.query.items():
        if name not in parameters:
            yield f"unknown query parameter {name}"
            continue
        typed = parameters[name].get("type") in ("integer", "boolean") and re.fullmatch(r"\d+|true|false", text)
        yield from _schema_problems(name, parameters[name], json.loads(text) if typed else text)
    if body := operation.get("requestBody"):
        yield from _schema_problems("body", _plain(body["content"]["application/json"]["schema"]), request.body)
    elif request.body:
        yield "takes no body"
