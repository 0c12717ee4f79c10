"""The settings for drawing pictures, which several features share."""

import re

from chinwag.core.setting import Scope, Section, Setting, address

section = Section("Pictures")


def _size(text: str) -> str:
    size = re.sub(r"\s*[xX×*]\s*", "x", text.strip())
    if size and not re.fullmatch(r"[1-9][0-9]{1,3}x[1-9][0-9]{1,3}", size):
        raise ValueError("a width and a height, such as 1024x768, or empty")
    return size


def _server(stem: str, what: str, help: str) -> tuple[Setting[str], Setting[int], Setting[str]]:
    scope = Scope.CHANNEL_BY_OWNER
    return (
        section.setting(f"{stem}ApiBase", "", scope, f"{help} It is sent ANIMATE_API_KEY if that is set.", address),
        section.setting(f"{stem}Steps", 0, scope, f"Denoising steps on {what}; 0 leaves them to it."),
        section.setting(f"{stem}Size", "", scope, f"WxH of pictures from {what}. Empty leaves it to it.", _size),
    )


draw_timeout = section.setting(
    "drawTimeout", 120, Scope.GLOBAL, "Seconds that a call for a picture may take; 0 uses `timeout`."
)
most_rewordings = section.setting(
    "drawAutoRewriteMax", 1, Scope.CHANNEL, "Times that a refused prompt is reworded and tried again, up to 5."
)
context_age = section.setting(
    "drawContextMaxAgeSeconds",
    60,
    Scope.CHANNEL,
    "The age of the oldest line that the planners of `draw` and `animate` see; 0 for none.",
)
research_enabled = section.setting(
    "subjectResearchEnabled",
    True,
    Scope.CHANNEL,
    "Whether a web search first finds out how the real people and places in a request look.",
)
OWN_SERVER = _server(
    "image", "the own image server", "An OpenAI-style image server to use in place of `imageModel`'s provider."
)
FALLBACK_SERVER = _server(
    "imageFallback", "the fallback server", "An OpenAI-style image server that gets the original of a refused prompt."
)
fallback_model = section.setting(
    "imageFallbackModel", "", Scope.CHANNEL_BY_OWNER, "The model on the fallback server. Empty leaves it to it."
)
