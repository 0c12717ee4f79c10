from chinwag.core.setting import Scope, Words, address
from chinwag.llm.workloads import model_name
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.dispatch.rate_limits import bucket

feature = Feature("Memes")


def _pairs(words: Words) -> Words:
    if not all(all(word.partition("=")) for word in words):
        raise ValueError("a list of name=id or name=URL")
    return words


enabled = feature.setting("memeEnabled", True, Scope.CHANNEL, "Whether meme and make_meme work here.")
server = feature.setting(
    "memeApiBase",
    "https://api.memegen.link",
    Scope.GLOBAL,
    "The memegen server, which has the templates and renders them. Empty leaves only captions on image URLs.",
    address,
)
picker_model = feature.setting(
    "memeModel", "", Scope.CHANNEL_BY_OWNER, "The model that picks a template. Empty uses assistantModel.", model_name
)
edit_model = feature.setting(
    "memeEditModel",
    "xai/grok-imagine-image",
    Scope.GLOBAL,
    "The model that paints something into a meme. Empty turns meme pictures off.",
    model_name,
)
aliases = feature.setting(
    "memeAliases",
    Words(("yall=yallgot", "got_any_more=yallgot", "tyrone=yallgot")),
    Scope.GLOBAL,
    "More names for templates and pictures, each as name=id or name=URL. Write _ for a space in a name.",
    _pairs,
)

MEME = bucket("meme", "Memes", (6, 60), (12, 60), (2, 600))
