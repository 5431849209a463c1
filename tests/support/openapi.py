"""Checks requests, responses and webhooks against GitHub's own OpenAPI description.

Each function returns what is wrong, as sentences. Validators are built on first use, from only the
schemas that they need, which keeps the 13 MB description cheap for every test process.
"""

import json
import re
from functools import cache, reduce

import jsonschema_rs

from tests.support.tools import tool

COMBINATORS = ("allOf", "anyOf", "oneOf")
# GitHub answers any route like this, whether or not the route's description says so.
ERROR = {"$ref": "#/components/schemas/basic-error"}
NO_RESPONSE, MOVED = 0, (301, 307)
PARAMETERS_WITH_SLASHES = r"\{(ref|path|branch|basehead|name|tree_sha)\}"


@cache
def description():
    document = json.loads(tool("openapi").read_bytes())
    correct_errata(document["components"]["schemas"])
    return document


def correct_errata(schemas):
    """Where the description contradicts itself."""
    # An installation's account is a user or an enterprise, not both at once.
    account = schemas["installation"]["properties"]["account"]
    account["anyOf"] = account.pop("allOf")
    # A pull request's labels are the same objects as an issue's.
    for name in ("pull-request", "pull-request-simple"):
        schemas[name]["properties"]["labels"]["items"] = {"$ref": "#/components/schemas/label"}
    # An outdated review comment has no line, as the same comment's webhook says.
    schemas["pull-request-review-comment"]["properties"]["line"]["nullable"] = True
    # These copies of the list of events lack the newer ones.
    for name in ("webhook-check-suite-completed", "webhook-check-suite-rerequested"):
        app = schemas[name]["properties"]["check_suite"]["properties"]["app"]
        del app["properties"]["events"]["items"]["enum"]


def follow(node):
    while "$ref" in node:
        node = reduce(dict.get, node["$ref"].split("/")[1:], description())
    return node


def as_json_schema(schema, definitions):
    """Translate OpenAPI 3.0's dialect, and collect the schemas that this one refers to."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name not in definitions:
            definitions[name] = {}
            definitions[name] = as_json_schema(follow(schema), definitions)
        return {"$ref": f"#/definitions/{name}"}
    result = {
        key: value for key, value in schema.items() if key not in ("example", "examples", "description")
    }
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            result[key] = as_json_schema(schema[key], definitions)
    for key in schema.keys() & COMBINATORS:
        result[key] = [as_json_schema(part, definitions) for part in schema[key]]
    if "properties" in schema:
        result["properties"] = {
            key: as_json_schema(part, definitions) for key, part in schema["properties"].items()
        }
    if result.get("required") == []:
        del result["required"]
    return {"if": {"type": "null"}, "else": result} if schema.get("nullable") else result


_validators = {}


def schema_problems(schema, value):
    key = schema.get("$ref") or id(schema)
    if key not in _validators:
        definitions = {}
        root = {"allOf": [as_json_schema(schema, definitions)], "definitions": definitions}
        _validators[key] = jsonschema_rs.Draft7Validator(root, validate_formats=False)
    return [
        f"at /{'/'.join(map(str, error.instance_path))}: {error.message[-300:]}"
        for error in _validators[key].iter_errors(value)
    ]


def alternatives(schema):
    schema = follow(schema)
    return [
        schema,
        *(one for key in COMBINATORS for part in schema.get(key, []) for one in alternatives(part)),
    ]


def unknown_keys(schemas, value, where=""):
    """The description allows any further key, so a misspelt one would pass."""
    options = [one for schema in schemas for one in alternatives(schema)]
    if isinstance(value, list):
        items = [option["items"] for option in options if "items" in option]
        return [problem for item in value for problem in unknown_keys(items, item, where)]
    declared = [option["properties"] for option in options if option.get("properties")]
    if not isinstance(value, dict) or not declared:
        return []
    problems = []
    for key, inner in value.items():
        known = [properties[key] for properties in declared if key in properties]
        problems += unknown_keys(known, inner, f"{where}/{key}") if known else [f"unknown key {where}/{key}"]
    return problems


@cache
def operations(method):
    """(pattern, operation) for a method, the most literal paths first."""
    found = [(path, item[method]) for path, item in description()["paths"].items() if method in item]
    found.sort(key=lambda pair: -len(re.sub(r"\{.*?\}", "", pair[0])))
    return [
        (re.compile(re.sub(r"\{.*?\}", "[^/]+", re.sub(PARAMETERS_WITH_SLASHES, ".*", path))), operation)
        for path, operation in found
    ]


@cache
def find_operation(method, path):
    return next((operation for pattern, operation in operations(method) if pattern.fullmatch(path)), None)


def json_schema_of(part):
    return follow(part).get("content", {}).get("application/json", {}).get("schema")


def request_problems(operation, query, body):
    parameters = {p["name"]: p for p in map(follow, operation.get("parameters", [])) if p["in"] == "query"}
    problems = [f"unknown query parameter {name}" for name in query.keys() - parameters.keys()]
    for name in query.keys() & parameters.keys():
        schema = follow(parameters[name]["schema"])
        if query[name] not in schema.get("enum", [query[name]]):
            problems.append(f"query parameter {name} can't be {query[name]!r}")
    request = operation.get("requestBody", {})
    schema = json_schema_of(request)
    if body is None:
        return problems + (["the body is missing"] if request.get("required") else [])
    if schema is None:
        return problems + (["this route takes no body"] if body else [])
    return problems + schema_problems(schema, body) + unknown_keys([schema], body)


def response_problems(operation, status, body):
    if status == NO_RESPONSE:
        return []
    described = operation["responses"].get(str(status))
    schema = json_schema_of(described) if described else None
    if status >= 400 or status in MOVED:
        return schema_problems(ERROR, body)
    if described is None:
        return [f"status {status} is not described"]
    if schema is None:
        return ["this status has no body"] if body else []
    return schema_problems(schema, body)


def exchange_problems(exchange, response):
    if exchange.path == "/api/graphql":  # tests/github/test_graphql.py checks these against their own schema.
        return []
    # Redirects for renamed repositories lead to addresses by id, which the description leaves out.
    path = re.sub(r"^/repositories/\d+", "/repos/owner/name", exchange.path)
    # The root folder is the empty path.
    path = re.sub(r"^(/repos/[^/]+/[^/]+/contents)$", r"\1/", path)
    operation = find_operation(exchange.method.lower(), path)
    if operation is None:
        return [f"{exchange.line}: GitHub has no such route"]
    if exchange.status == 501:
        return [f"{exchange.line}: the stand-in lacks this route; add it under bot/demo/github/routes/"]
    return [
        *(
            f"{exchange.line}: request {p}"
            for p in request_problems(operation, exchange.query, exchange.body)
        ),
        *(f"{exchange.line}: response {p}" for p in response_problems(operation, exchange.status, response)),
    ]


def webhook_problems(webhook):
    name = "webhook-" + re.sub(r"[._]", "-", webhook.name)
    if name not in description()["components"]["schemas"]:
        return [f"webhook {webhook.name}: GitHub has no such event"]
    schema = {"$ref": f"#/components/schemas/{name}"}
    return [f"webhook {webhook.name}: {problem}" for problem in schema_problems(schema, webhook.payload)]
