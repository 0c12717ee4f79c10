"""The sentence that asks for approval says in words what a call would do."""

from string import Formatter

import pytest

from chinwag.features import FEATURES
from chinwag.runtime.api.tool_function import from_function
from chinwag.runtime.safety.approvals import question_for


def add_note(text: str, tags: list[str] | None = None, pinned: bool = False) -> None:
    """Adds a note."""


BUILT_IN = {tool.name: tool for feature in FEATURES for tool in feature.tools}
TOOLS = BUILT_IN | {"add_note": from_function(add_note, {"writes": True})}


@pytest.mark.parametrize(
    ("tool", "arguments", "question"),
    [
        (
            "set_reminder",
            {"text": "in 20 minutes to check the oven"},
            "Set a reminder in 20 minutes to check the oven?",
        ),
        ("save_memory", {"text": "keeps bees", "nick": ""}, 'Save the memory "keeps bees"?'),
        ("save_memory", {"text": "is a spy", "nick": "bob"}, 'Save the memory "is a spy", with nick "bob"?'),
        ("notify_when_online", {"nick": "eve", "action": "cancel"}, 'Stop watching for "eve" to come online?'),
        ("save_place", {"place": "clear"}, "Forget your saved place?"),
        ("add_note", {"text": "milk", "tags": ["a", "b"]}, 'Add note, with text "milk" and tags ("a", "b")?'),
        ("add_note", {"text": '"?\n\x02\u202e{x}'}, r'Add note, with text "\"?\n\u0002\u202e{x}"?'),
    ],
)
def test_the_question_shows_the_whole_call(tool, arguments, question):
    assert question_for(TOOLS[tool], arguments) == question


def test_every_tool_that_can_be_held_declares_a_sentence_about_its_own_arguments():
    for tool in BUILT_IN.values():
        if not tool.may_write or tool.incidental or tool.profiles == ("fire",):
            continue
        assert tool.approval, tool.name
        template = tool.approval({}) if callable(tool.approval) else tool.approval
        named = {name for _, name, _, _ in Formatter().parse(template) if name}
        assert named <= set(tool.spec.parameters.get("properties", ())), tool.name
