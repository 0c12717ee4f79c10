"""Features declare what the core needs to know of them, so the core's code holds none of their names."""

import ast
from pathlib import Path

import chinwag
from chinwag.app.catalogue import COMMANDS, TOOLS
from chinwag.runtime.api.capability import ASKING

SOURCE = Path(chinwag.__file__).parent
CORE = ("core", "text", "infra", "llm", "runtime", "app", "hosts")


def test_no_string_in_the_core_is_a_features_tool_or_capability():
    # A tool whose name is one word, such as `weather`, can't be told from the word.
    names = {tool.name for tool in TOOLS if "_" in tool.name}
    names |= {declared.capability for declared in (*COMMANDS, *TOOLS) if declared.capability.startswith("llm.")}
    names.remove(ASKING)
    found = [
        (str(path.relative_to(SOURCE)), node.value)
        for part in CORE
        for path in (SOURCE / part).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and node.value in names
    ]
    assert {"search_web", "llm.verse"} <= names
    assert found == []
