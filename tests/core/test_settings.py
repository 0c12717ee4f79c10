import pytest
from hypothesis import given
from hypothesis import strategies as st

from chinwag.app.catalogue import SETTINGS, setting_named
from chinwag.core.errors import ChinwagError
from chinwag.core.secrets import Secrets
from chinwag.core.setting import Scope


def named(name):
    return setting_named(f"plugins.LLM.{name}")


def test_no_channel_operator_can_change_a_model_or_an_address():
    risky = [setting for setting in SETTINGS if setting.name.lower().endswith(("model", "base", "url", "path"))]
    assert len(risky) > 10
    assert [setting.name for setting in risky if setting.scope is Scope.CHANNEL] == []


def test_every_default_survives_being_saved():
    assert [s.name for s in SETTINGS if s.parse(s.show(s.default)) != s.default] == []


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("'\"\\ ")))
def test_any_text_survives_being_saved(text):
    setting = named("assistantSystemPrompt")
    assert setting.parse(setting.show(text)) == text


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("enabled", " OFF ", False),
        ("loglevel", "debug", "DEBUG"),
        ("commandPrefixes", "., !, ,", (".", "!", ",")),
        ("apiBase", "http://127.0.0.1:1/v1/", "http://127.0.0.1:1/v1"),
        ("assistantModel", '""', ""),
    ],
)
def test_what_people_type(name, text, value):
    assert named(name).parse(text) == value


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("enabled", "maybe", "True or False"),
        ("timeout", "1.5", "a whole number"),
        ("timeout", "0", "at least 1"),
        ("sendInterval", "nan", "a number"),
        ("apiBase", "localhost:8000", "an http"),
        ("modelPrices", "gpt=3", "a list of"),
        ("assistantModel", "openai/", "a model's name"),
    ],
)
def test_a_bad_value_says_what_is_expected(name, text, expected):
    with pytest.raises(ChinwagError, match=f"{name} must be {expected}"):
        named(name).parse(text)


def test_secrets_are_long_values_of_variables_named_like_secrets():
    values = {
        "A_TOKEN": "t" * 16,
        "B_TOKEN": "t" * 16 + "+u",
        "C_SECRET": "short",
        "HOME": "h" * 20,
        "X_API_KEY": "12345678",
    }
    secrets = Secrets(values)
    assert secrets.redact(" ".join(values.values())) == f"[redacted] [redacted] short {'h' * 20} [redacted]"
    assert secrets.names == ["A_TOKEN", "B_TOKEN", "X_API_KEY"]
