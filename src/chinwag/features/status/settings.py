from chinwag.core.setting import Scope, Words
from chinwag.runtime.api.feature import Feature

feature = Feature("Status pages")

polled_pages = feature.setting(
    "statusPageUrls",
    Words(
        ("Claude=https://status.claude.com", "GitHub=https://www.githubstatus.com", "OpenAI=https://status.openai.com")
    ),
    Scope.GLOBAL,
    "Up to 5 status pages that can be asked about and announced, each Name=url or a bare address, which is named "
    "by its host.",
)
queryable_pages = feature.setting(
    "statusQueryablePages",
    Words(),
    Scope.GLOBAL,
    "Up to 20 more pages, written the same way, which are read only when somebody asks.",
)
announce = feature.setting(
    "statusAnnounce", False, Scope.CHANNEL, "Whether incidents are announced here as they open and as they resolve."
)
announced_pages = feature.setting(
    "statusAnnouncePages",
    Words(),
    Scope.CHANNEL,
    "The names of those of statusPageUrls that are announced here. Empty means all.",
)
