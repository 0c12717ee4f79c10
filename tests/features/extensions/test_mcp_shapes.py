import json
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from chinwag.core.errors import ChinwagError
from chinwag.features.extensions import defined_servers, specs
from chinwag.features.extensions.definitions import Program, Remote, parse


def test_definitions_as_people_type_them():
    assert parse("Wiki=https://w.example/mcp?a=b Token=$W_TOKEN ;files = env=A,B run 'x; y' env=prod;") == {
        "wiki": Remote("https://w.example/mcp?a=b", "W_TOKEN"),
        "files": Program(("run", "x; y", "env=prod"), ("A", "B")),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://w.example/mcp", "name = URL"),
        ("my_name = run", "hyphens"),
        ("a = one; A = two", "only once"),
        ("a = run 'x", "quote closed"),
        ("a = env=X", "a URL or a command"),
        ("a = ftp://w.example", "http://"),
        ("a = https://me:pw@w.example", "no password"),
        ("a = https://w.example token=sk-123", "variable's name"),
        ("a = https://w.example token=HOME", "_TOKEN"),
        ("a = token=A_TOKEN run", "but env="),
    ],
)
def test_a_bad_definition_says_what_was_expected(text, expected):
    with pytest.raises(ChinwagError, match=expected):
        defined_servers.parse(text)


@given(st.lists(st.text("ab ;'\"\\=é")))
def test_any_arguments_can_be_quoted(arguments):
    assert parse(f"a = run {shlex.join(arguments)}; b = go")["a"] == Program(("run", *arguments))


@given(st.lists(st.text("a._é ", max_size=3) | st.text("ab", min_size=55, max_size=90)))
def test_names_are_valid_distinct_and_stable(tools):
    names = specs.names("shop", tools)
    assert len(set(names.values())) == len(set(tools))
    assert all(re.fullmatch(r"shop__[\w-]{0,58}", name, re.ASCII) for name in names.values())
    assert specs.names("shop", tools[::-1]) == names


KEYWORDS = ["type", "properties", "required", "items", "anyOf", "oneOf", "allOf", "$ref", "$defs", "enum", "const"]
SCHEMAS = st.recursive(
    st.sampled_from(["object", "array", "string", "null", "#", "#/$defs/a", "a", None, True, 1, float("nan")]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYWORDS, "default", "minimum", "description", "a", "b c"]), inner)
    ),
    max_leaves=15,
)


@given(SCHEMAS)
def test_any_schema_becomes_a_valid_one_or_is_refused(part):
    try:
        schema = specs.parameters({"type": "object", "properties": {"x": part}, "$defs": {"a": part}})
    except specs.Unusable:
        return
    Draft202012Validator.check_schema(schema)
    assert "$ref" not in schema["properties"]["x"]
    assert len(json.dumps(schema, allow_nan=False, separators=(",", ":"))) <= specs.LONGEST_SCHEMA


def test_a_schema_keeps_its_meaning_in_plain_keywords():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}
    assert specs.parameters(
        {
            "type": "object",
            "$defs": {"node": node},
            "allOf": [{"properties": {"node": {"$ref": "#/$defs/node"}}, "required": ["node", "ghost"]}],
            "oneOf": [{"properties": {"kind": {"const": "a"}}}],
            "properties": {"tags": {"type": ["array", "null"], "description": "Some\ntags"}, "$top": {}},
        }
    ) == {
        "type": "object",
        "properties": {
            "kind": {"enum": ["a"]},
            "node": {"type": "object", "properties": {"next": {"type": "object", "properties": {}}}},
            "tags": {"type": "array", "items": {}, "description": "Some tags"},
        },
        "required": ["node"],
    }


def test_a_large_schema_loses_its_descriptions_and_a_huge_one_is_refused():
    def wide(count):
        return {"properties": {f"p{n}": {"type": "string", "description": "word " * 50} for n in range(count)}}

    assert specs.parameters(wide(50))["properties"]["p49"] == {"type": "string"}
    with pytest.raises(specs.Unusable):
        specs.parameters(wide(300))
