"""A network's rules. Each measure is a setting whose default, `auto`, follows `networkPolicy`."""

from chinwag.core.host.protocol import Host
from chinwag.core.line import Place
from chinwag.core.setting import Scope, Section, Setting, Words, one_of
from chinwag.core.text import one_line
from chinwag.text.reply.pacing import Pace, send_burst, send_interval

AUTO, LIBERA = "auto", "libera"
LIBERAS_NAME = "libera.chat"
USUAL_MARK = "[AI]"
# Bytes. Teasers and lists of sources leave this much room beside the asker's nick.
LONGEST_MARK = 24
# A little over two seconds, since lines that leave exactly that far apart can arrive closer.
STRICT_INTERVAL = 2.1

section = Section("A network's rules")
_FALSE, _TRUE = ("false", "off", "no", "none", "0"), ("true", "on", "yes", "1")


def _auto_or_switch(text: str) -> str:
    word = text.lower()
    if word not in (AUTO, *_TRUE, *_FALSE):
        raise ValueError("auto, True or False")
    return AUTO if word == AUTO else str(word in _TRUE)


def _mark(text: str) -> str:
    if text != one_line(text, len(text)) or len(text.encode()) > LONGEST_MARK:
        raise ValueError(f"auto, none, or plain text of at most {LONGEST_MARK} bytes")
    return text


def _measure(name: str, help: str, scope: Scope = Scope.NETWORK) -> Setting[str]:
    return section.setting(name, AUTO, scope, f"{help} True, False, or auto to follow networkPolicy.", _auto_or_switch)


network_policy = section.setting(
    "networkPolicy",
    AUTO,
    Scope.NETWORK,
    "Whose rules turn on the measures below that are left at auto: libera, none, or auto, which is libera where the "
    "server calls its network Libera.Chat.",
    one_of(AUTO, LIBERA, "none"),
)
start_off = _measure("channelsStartOff", "Whether a channel is off until one of its operators says `ai on`.")
ai_mark = section.setting(
    "aiMark",
    AUTO,
    Scope.CHANNEL_BY_OWNER,
    f"Goes before each line that a model wrote. auto is {USUAL_MARK} under libera and nothing elsewhere; none is "
    "nothing anywhere.",
    _mark,
)
label_realname = _measure("labelRealname", "Whether the realname is made to say that this is a bot, and who runs it.")
run_by = section.setting(
    "runBy",
    "",
    Scope.NETWORK,
    "Who runs the bot, for its realname and for `ai`. Empty names the owner's account.",
    lambda text: one_line(text, 60).rstrip(),
)
strict_pacing = _measure("strictPacing", "Whether sending keeps to one line in 2.1 seconds, with no burst.")
supervisors = section.setting(
    "supervisors",
    Words(),
    Scope.CHANNEL_BY_OWNER,
    "People of whom one must be in a channel for the bot to speak there: network accounts, Limnoria's users as "
    "user:NAME, or hostmasks. Empty means the owner. Naming any turns on a requireSupervisor that is auto.",
)
require_supervisor = _measure(
    "requireSupervisor", "Whether the bot is quiet where none of its supervisors is.", Scope.CHANNEL_BY_OWNER
)
private_notice = _measure("privateNotice", "Whether a person's first private message gets a notice of its fate.")
forbid_tool_joins = _measure("forbidToolJoins", "Whether a JOIN that a tool causes, through any plugin, is dropped.")


def is_undecided(host: Host, network: str) -> bool:
    """Whether the policy depends on the network's name, which the server has yet to give."""
    return host.get(network_policy, Place(network)) == AUTO and host.network_name(network) is None


def is_strict(host: Host, network: str) -> bool:
    """Whether Libera's rules apply. They do until the server has shown that it is another's."""
    chosen = host.get(network_policy, Place(network))
    if chosen != AUTO:
        return chosen == LIBERA
    name = host.network_name(network)
    return name is None or name.lower() == LIBERAS_NAME


def applies(host: Host, measure: Setting[str], place: Place) -> bool:
    """Whether the measure is on at that place, by its own setting or else by the network's policy."""
    value = host.get(measure, place)
    if value == AUTO:
        return is_strict(host, place.network)
    return value == str(True)


def mark(host: Host, place: Place) -> str:
    """Return what goes before each line that a model wrote, with its space, or nothing."""
    text = host.get(ai_mark, place)
    word = text.lower()
    is_required = word == AUTO and is_strict(host, place.network)
    if is_required or word in _TRUE:
        return f"{USUAL_MARK} "
    if word in ("", AUTO, *_FALSE):
        return ""
    return f"{text} "


def pace(host: Host, network: str) -> Pace:
    """Return how fast the bot may send on the network."""
    place = Place(network)
    interval = host.get(send_interval, place)
    if applies(host, strict_pacing, place):
        return Pace(1, max(interval, STRICT_INTERVAL))
    return Pace(host.get(send_burst, place), interval)


def needs_supervisor(host: Host, place: Place) -> bool:
    """Whether the bot may speak at that place only while one of its supervisors is there."""
    if place.private:
        return False
    value = host.get(require_supervisor, place)
    if value != AUTO:
        return value == str(True)
    return bool(host.get(supervisors, place)) or is_strict(host, place.network)


def is_quiet(host: Host, place: Place) -> bool:
    """Whether the bot must be quiet at that place because none of its supervisors is there."""
    return needs_supervisor(host, place) and not host.supervised(place)


def runner(host: Host, network: str) -> str:
    """Return who runs the bot, or nothing if that is unknown."""
    return host.get(run_by, Place(network)) or host.owner_name(network)
