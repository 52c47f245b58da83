"""Google's `fields` parameter, checked against the schemas of the client's own discovery document."""

import json
import re
from functools import cache

from googleapiclient.discovery_cache import get_static_doc


def select(reply, fields, schema, *, unknown=()):
    """Raises ValueError for a field that the schema lacks, or that is among the `unknown`."""
    tokens = re.findall(r"[\w*]+|\S", fields)
    wanted = _parse(tokens)
    if tokens:
        raise ValueError(fields)
    _check(wanted, {"$ref": schema}, unknown)
    return _pick(reply, wanted)


def without(reply, names):
    if isinstance(reply, list):
        return [without(name, names) for name in reply]
    if isinstance(reply, dict):
        return {name: without(value, names) for name, value in reply.items() if name not in names}
    return reply


@cache
def _schemas():
    return json.loads(get_static_doc("drive", "v3"))["schemas"]


def _parse(tokens):
    wanted = {}
    while tokens:
        inner = wanted.setdefault(tokens.pop(0), {})
        while tokens[:1] == ["/"] and len(tokens) > 1:
            inner = inner.setdefault(tokens[1], {})
            del tokens[:2]
        if tokens[:1] == ["("]:
            del tokens[0]
            inner.update(_parse(tokens))
            if not tokens or tokens.pop(0) != ")":
                raise ValueError("unbalanced")
        if tokens[:1] != [","]:
            break
        del tokens[0]
    return wanted


def _check(wanted, schema, unknown):
    schema = schema.get("items", schema)
    properties = (_schemas()[schema["$ref"]] if "$ref" in schema else schema).get("properties", {})
    for name, inner in wanted.items():
        if name in unknown or (name != "*" and name not in properties):
            raise ValueError(name)
        if inner:
            _check(inner, properties[name], unknown)


def _pick(value, wanted):
    if not wanted or "*" in wanted:
        return value
    if isinstance(value, list):
        return [_pick(element, wanted) for element in value]
    return {name: _pick(value[name], inner) for name, inner in wanted.items() if name in value}
