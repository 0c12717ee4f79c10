"""These have the names and defaults of the Chat plugin that came before, so its configuration files work."""

from dataclasses import dataclass
from importlib.resources import files
from typing import TypeVar, cast

from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Scope, Setting, SettingTooLarge, Words, one_of, positive
from chinwag.llm.workloads import model_name
from chinwag.runtime.api.feature import Feature

T = TypeVar("T")

feature = Feature("Chat", "Chat")


@dataclass(frozen=True)
class _Spaced(Setting[str]):
    """Limnoria saves the spaces at a value's ends without quotes."""

    def parse(self, text: str) -> str:
        value = super().parse(text)
        return text if value == text.strip() else value


@dataclass(frozen=True)
class _Cap(Setting[int]):
    def parse(self, text: str) -> int:
        try:
            return -1 if text.strip(" '\"") == "-1" else super().parse(text)
        except SettingTooLarge:
            raise
        except ChinwagError:
            raise ChinwagError(f"{self.name} must be a whole number, or -1 for no cap.") from None


def _declared(setting: Setting[T]) -> Setting[T]:
    feature.settings.append(cast(Setting[object], setting))
    return setting


def _probability(number: float) -> float:
    if number > 1:
        raise ValueError("a number from 0 to 1")
    return number


api_key = feature.setting(
    "api_key",
    "",
    Scope.CHANNEL_BY_OWNER,
    "The key for the provider of `model`, used only by Chat. Empty uses that provider's environment variable.",
    private=True,
)
model = feature.setting(
    "model",
    "gpt-4",
    Scope.CHANNEL_BY_OWNER,
    "Chat's model, as provider/model. Empty uses assistantModel, and so does gpt-4 while there is no key for it.",
    model_name,
)
max_tokens = feature.setting("max_tokens", 256, Scope.CHANNEL_BY_OWNER, "Tokens that an answer may take.", positive)
system_prompt = feature.setting(
    "system_prompt",
    "You are a helpful assistant.",
    Scope.CHANNEL,
    "Chat's personality. It follows the fixed rules in the system message.",
)
scrollback_lines = feature.setting(
    "scrollback_lines",
    10,
    Scope.CHANNEL,
    "Earlier lines that the model is given. While privacyOptInOnly is on, only those to and from the bot.",
    most=200,
)
join_string = _declared(
    _Spaced("join_string", " / ", Scope.CHANNEL, "What joins the lines of an answer into one.", plugin=feature.plugin)
)
passive_mode = feature.setting(
    "passive_mode",
    "off",
    Scope.CHANNEL,
    "off; mention, to answer the bot's name where LLM is not loaded; or smart, to speak unasked too, which needs "
    "privacyOptInOnly off.",
    one_of("off", "mention", "smart"),
)
passive_probability = feature.setting(
    "passive_probability",
    0.35,
    Scope.CHANNEL,
    "In smart mode, the chance that a question or a trigger word is taken up, 0 to 1.",
    _probability,
)
passive_max_replies = _declared(
    _Cap(
        "passive_max_replies",
        3,
        Scope.CHANNEL,
        "Unasked replies before a cooldown; -1 for no cap.",
        plugin=feature.plugin,
        most=100,
    )
)
passive_engagement_timeout = feature.setting(
    "passive_engagement_timeout", 180, Scope.CHANNEL, "Seconds without an unasked reply after which a cooldown starts."
)
passive_cooldown = feature.setting(
    "passive_cooldown", 120, Scope.CHANNEL, "Seconds that a cooldown lasts. In it, the bot says nothing unasked."
)
passive_trigger_words = feature.setting(
    "passive_trigger_words",
    Words(),
    Scope.CHANNEL,
    "Words that give a statement the chance that a question has, and a question a second chance.",
)
passive_prompt_addendum = feature.setting(
    "passive_prompt_addendum",
    files(__package__).joinpath("addendum.txt").read_text("utf-8").strip(),
    Scope.CHANNEL,
    "It follows `system_prompt` when Chat answers a mention or speaks unasked.",
)
passive_wait = feature.setting(
    "passive_wait", 4.0, Scope.CHANNEL, "Seconds that people get to answer a line before the bot takes it up.", most=600
)
