import json
import re

from chinwag.core.line import is_channel
from chinwag.core.setting import Scope, Words
from chinwag.runtime.api.feature import Feature

HOOK_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_NAMES = "names of up to 64 letters, digits, dots, hyphens and underscores"


def secrets_in(text: str) -> dict[str, str]:
    """By hook, in lower case."""
    try:
        pairs = json.loads(text or "{}", object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        pairs = None
    if not isinstance(pairs, tuple):
        raise ValueError('a JSON object such as {"reload": "SECRET"}; on IRC, put it in quotes and \\" for each "')
    if not all(re.fullmatch(HOOK_NAME, hook) for hook, _ in pairs):
        raise ValueError(f"an object whose keys are {_NAMES}")
    if not all(
        isinstance(secret, str) and secret.isprintable() and secret == secret.strip() != "" for _, secret in pairs
    ):
        raise ValueError("an object whose values are printable text, not empty and with no space at either end")
    if len(found := {hook.lower(): secret for hook, secret in pairs}) < len(pairs):
        raise ValueError("an object that names each hook once")
    return found


def _secrets(text: str) -> str:
    secrets_in(text)
    return text


def _prefix(text: str) -> str:
    steps = [step for step in text.split("/") if step]
    if not all(re.fullmatch(r"[\w~-][\w.~-]*", step, re.ASCII) for step in steps):
        raise ValueError("a path such as /hooks/")
    return "/".join(["", *steps, ""])


def _hooks(words: Words) -> Words:
    names = tuple(name.lower() for word in words for name in re.findall(r"""[^,\[\]"']+""", word))
    if not all(re.fullmatch(HOOK_NAME, name) for name in names):
        raise ValueError(_NAMES)
    return names


def _branch(text: str) -> str:
    if text and (not re.fullmatch(r"\w[\w./+@-]*", text) or ".." in text):
        raise ValueError("a branch's name, such as main, or empty")
    return text.removeprefix("refs/heads/")


def _channel(text: str) -> str:
    if text and not (is_channel(text) and text.isprintable()):
        raise ValueError("one channel, such as #dev, or empty")
    return text


feature = Feature("Webhooks", plugin="Webhook")
path_prefix = feature.setting(
    "path_prefix", "/hooks/", Scope.GLOBAL, "What comes before a hook's name, on the server at `httpListen`.", _prefix
)
event_hooks = feature.setting(
    "event_hooks",
    Words(("reload", "update")),
    Scope.GLOBAL,
    "Hooks whose requests are also posted as an event of their own name. `reload` and `update` act only if listed.",
    _hooks,
)
secrets = feature.setting(
    "secrets",
    "",
    Scope.GLOBAL,
    'Each hook\'s secret, as a JSON object: `{"reload": "…"}`. Only the owner can read it.',
    _secrets,
    private=True,
    lists_secrets=True,
)
announce_channel = feature.setting(
    "announceChannel", "", Scope.NETWORK, "Where the hook `announce` speaks; empty turns it off.", _channel
)
git_branch = feature.setting(
    "git_branch",
    "",
    Scope.GLOBAL,
    "The branch of `origin` that the hook `update` follows; empty turns it off.",
    _branch,
    runs_programs=True,
)
update_debounce = feature.setting(
    "update_debounce", 30.0, Scope.GLOBAL, "Seconds that `update` waits for further requests before it runs."
)
