import re

from chinwag.core.setting import Scope
from chinwag.runtime.api.feature import Feature


def _token(text: str) -> str:
    if text and not re.fullmatch(r"[!-~]{16,256}", text):
        raise ValueError("16 to 256 ASCII characters with no space, such as `openssl rand -hex 24` prints; or empty")
    return text


feature = Feature("Monitoring")
admin_token = feature.setting(
    "adminToken",
    "",
    Scope.GLOBAL,
    "The secret for /dashboard and /metrics on the bot's HTTP server: 16 characters or more. Empty turns both off.",
    _token,
    private=True,
)
