"""Turns what an MCP server says of its tools into names and schemas that every provider accepts.

One refused schema would fail each turn in the channel, so only a plain subset of JSON Schema is kept. The server
still checks the arguments against its own.
"""

import json
import math
import re
import zlib
from collections.abc import Sequence
from typing import Any

from chinwag.core.text import one_line
from chinwag.llm.messages import Json

LONGEST_NAME = 64
LONGEST_SCHEMA = 4000
LONGEST_NOTE = 160
DEEPEST = 6
# References can make a short schema unfold without end.
MOST_PARTS = 400
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_PROPERTY = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Unusable(Exception):
    """Its text says why a tool cannot be offered."""


def names(server: str, tools: Sequence[str]) -> dict[str, str]:
    """The model's name for each of the server's. It doesn't depend on their order."""
    given: dict[str, str] = {}
    for tool in sorted(set(tools), key=lambda tool: (_plain(tool) != tool, tool)):
        name, salt = f"{server}__{_plain(tool)}", 0
        while len(name) > LONGEST_NAME or name in given.values():
            salt = zlib.crc32(ascii(tool).encode(), salt + 1)
            name = f"{name[: LONGEST_NAME - 9]}_{salt:08x}"
        given[tool] = name
    return given


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def parameters(schema: Json) -> Json:
    for longest_note in (LONGEST_NOTE, 0):
        whole = _Simplifier(schema, longest_note).simple(schema, 0)
        # Providers refuse a choice at the top, so there the alternatives' arguments are all offered as optional.
        choices = [*whole.get("anyOf", ()), whole]
        properties = {name: part for choice in choices for name, part in choice.get("properties", {}).items()}
        plain = {"type": "object", "properties": properties} | {k: whole[k] for k in ("required",) if k in whole}
        if len(json.dumps(plain, separators=(",", ":"))) <= LONGEST_SCHEMA:
            return plain
    raise Unusable(f"its schema has more than {LONGEST_SCHEMA} characters")


class _Simplifier:
    def __init__(self, root: Json, longest_note: int) -> None:
        self._root = root
        self._longest_note = longest_note
        self._services = 0

    def simple(self, given: Any, depth: int, inside: tuple[str, ...] = ()) -> Json:
        schema, inside = self._flat(given, inside)
        kinds = [kind for kind in _TYPES if kind in _as(list, schema.get("type")) or kind == schema.get("type")]
        choices = _as(list, schema.get("anyOf") or schema.get("oneOf"))
        if len(kinds) > 1:
            choices = [{**schema, "type": kind, "description": ""} for kind in kinds]
        kind = kinds[0] if len(kinds) == 1 else "object" if not kinds and "properties" in schema else ""

        plain: Json = {"type": kind} if kind else {}
        if choices and depth < DEEPEST and (not kind or not depth):
            parts = [part for choice in choices if (part := self.simple(choice, depth + 1, inside)) != {"type": "null"}]
            plain |= {"anyOf": parts} if len(parts) > 1 or not depth else parts[0] if parts else {}
        if kind == "array":
            plain["items"] = self.simple(schema.get("items"), depth + 1, inside) if depth < DEEPEST else {}
        if kind == "object" and depth < DEEPEST:
            plain |= self._members(schema, depth, inside)
        values = [schema["const"]] if "const" in schema else _as(list, schema.get("enum"))
        if values := [value for value in values if _is_scalar(value)]:
            plain["enum"] = values
        plain |= {key: schema[key] for key in ("minimum", "maximum") if _is_number(schema.get(key))}
        if _is_scalar(schema.get("default")):
            plain["default"] = schema["default"]
        if note := one_line(_as(str, schema.get("description")), self._longest_note):
            plain["description"] = note
        return plain

    def _members(self, schema: Json, depth: int, inside: tuple[str, ...]) -> Json:
        given, needed = _as(dict, schema.get("properties")), _as(list, schema.get("required"))
        required = [name for name in given if name in needed]
        if not all(map(_PROPERTY.fullmatch, required)):
            raise Unusable("providers refuse the name of an argument that it needs")
        kept = {name: self.simple(part, depth + 1, inside) for name, part in given.items() if _PROPERTY.fullmatch(name)}
        return {"properties": kept} | ({"required": required} if required else {})

    def _flat(self, given: Any, inside: tuple[str, ...]) -> tuple[Json, tuple[str, ...]]:
        """With `$ref` and `allOf` merged in. `inside` holds the references that led here."""
        self._services += 1
        if self._services > MOST_PARTS:
            raise Unusable(f"its schema has more than {MOST_PARTS} parts")
        schema: Json = _as(dict, given)
        bases = list(_as(list, schema.get("allOf")))
        if (reference := _as(str, schema.get("$ref"))).startswith("#"):
            target = self._root
            for step in reference.split("/")[1:]:
                target = _as(dict, target.get(step.replace("~1", "/").replace("~0", "~")))
            bases.append({"type": target.get("type")} if reference in inside else target)
            inside = (*inside, reference)
        merged: Json = {}
        flattened = [self._flat(base, inside) for base in bases]
        for part in [*(flat for flat, _ in flattened), schema]:
            both = {
                "properties": _as(dict, merged.get("properties")) | _as(dict, part.get("properties")),
                "required": _as(list, merged.get("required")) + _as(list, part.get("required")),
            }
            merged |= part | {key: value for key, value in both.items() if value}
        merged = {key: value for key, value in merged.items() if key not in ("$ref", "allOf")}
        return merged, tuple({*inside, *(each for _, followed in flattened for each in followed)})


def _as(kind: type, value: Any) -> Any:
    return value if isinstance(value, kind) else kind()


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bool) or _is_number(value)
