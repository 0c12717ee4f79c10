from importlib.resources import files

from chinwag.core.setting import Scope
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.dispatch.rate_limits import bucket

feature = Feature("Code")
system_prompt = feature.setting(
    "codeSystemPrompt",
    files(__package__).joinpath("writer.txt").read_text("utf-8").strip(),
    Scope.CHANNEL,
    "The system message of the call to codeModel.",
)
expiry = feature.setting(
    "codeExpiry",
    60,
    Scope.GLOBAL,
    "Seconds for which a `code` request that timed out is tried again in the background; 0 turns that off.",
)
REQUESTS = bucket("code", "Requests for code", (10, 60), (0, 60), (2, 60))
