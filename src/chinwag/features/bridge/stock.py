"""What each command of Limnoria's own plugins does, from their source.

A stock command that is not named here never passes. Those left out fetch an address that the caller gives, run other
commands, speak as the bot, manage the bot, or show what belongs to other channels.
"""

from enum import Flag, auto


class Trait(Flag):
    READ = 0
    WRITE = auto()
    # It shows or stores lines that were not addressed to the bot.
    OVERHEARS = auto()
    # Its reply ends with such a line, after a colon, and is of use without it.
    ENDS_IN_QUOTE = auto()
    # It shows such lines without saying whose they are.
    NAMELESS = auto()
    # It shows messages that were left anywhere.
    PRIVATE_ONLY = auto()
    # It would take a URL in place of a feed's name.
    NAMES_ONLY = auto()
    # It saves a URL, which Limnoria then fetches with no check of the address.
    ADMIN_ONLY = auto()


READ, WRITE = Trait.READ, Trait.WRITE

CURATED = (
    *("Misc", "Time", "Math", "Utilities", "Seen", "Web", "Later"),
    *("Note", "Karma", "QuoteGrabs", "RSS", "DDG", "Network"),
)
_DENIED = (
    *("Owner", "Admin", "Config", "Channel", "User", "NickAuth", "GPG", "Services", "BadWords", "Relay"),
    *("Aka", "Alias", "Conditional", "MessageParser", "Scheduler"),
    *("Anonymous", "Ctcp", "Reply", "Debug", "PluginDownloader", "Fediverse", "ShrinkUrl"),
)
_COLLECTION = {READ: "get search stats", WRITE: "add change remove"}
# A dot joins a group and its command.
_COMMANDS: dict[str, dict[Trait, str]] = {
    "ChannelStats": {READ: "channelstats stats"},
    "DDG": {READ: "search"},
    "Dict": {READ: "dict dictionaries random synonym"},
    "Dunno": _COLLECTION,
    "Factoids": {READ: "info random rank search whatis", WRITE: "alias change forget learn lock unlock"},
    "Filter": {
        READ: "aol binary caps capwords gnu hebrew hexlify jeffk leet morse reverse rot13 scramble shrink spellit "
        "squish supa1337 unbinary undup unhexlify uniud unmorse uwu vowelrot"
    },
    "Format": {READ: "capitalize concat cut field join lower replace repr title translate upper"},
    "Games": {READ: "coin dice eightball"},
    "Geography": {READ: "localtime timezone"},
    "Google": {READ: "translate"},
    "Hashes": {READ: "algorithms md5 mkhash sha sha256 sha512"},
    "Herald": {READ: "get", WRITE: "add change default remove"},
    "Internet": {READ: "hexip"},
    "Karma": {READ: "karma most", WRITE: "clear"},
    "Lart": _COLLECTION,
    "Later": {Trait.PRIVATE_ONLY: "notes", WRITE: "remove tell undo"},
    "Math": {READ: "base calc convert icalc rpn units"},
    "Misc": {
        READ: "apropos completenick help list ping source version",
        Trait.OVERHEARS: "last",
        WRITE: "noticetell tell",
    },
    "MoobotFactoids": {
        READ: "factinfo listauth listkeys listvalues literal most random",
        WRITE: "lock remove unlock",
    },
    "Network": {READ: "capabilities driver latency networks uptime whois whowas"},
    "News": {READ: "news old", WRITE: "add change remove"},
    "Nickometer": {READ: "nickometer"},
    "Note": {READ: "list search", WRITE: "reply send unsend", WRITE | Trait.PRIVATE_ONLY: "next note"},
    "Plugin": {READ: "author contributors help plugin plugins"},
    "Poll": {READ: "list results", WRITE: "add close vote"},
    "Praise": _COLLECTION,
    "Quote": {READ: "get random search stats", WRITE: "add change remove replace"},
    "QuoteGrabs": {
        Trait.OVERHEARS: "get quote random",
        Trait.OVERHEARS | Trait.NAMELESS: "list say search",
        WRITE | Trait.OVERHEARS: "grab",
        WRITE: "ungrab",
    },
    "RSS": {
        READ: "announce.list",
        Trait.NAMES_ONLY: "info rss",
        WRITE: "announce.remove remove",
        WRITE | Trait.NAMES_ONLY: "announce.add",
        WRITE | Trait.ADMIN_ONLY: "add",
    },
    "Seen": {Trait.ENDS_IN_QUOTE: "seen user", Trait.OVERHEARS: "any last since"},
    "Status": {READ: "cmd commands cpu net network server status uptime"},
    "String": {READ: "chr decode encode len levenshtein md5 ord sha soundex unicodename unicodesearch xor"},
    "Success": _COLLECTION,
    "Time": {READ: "at ctime ddate elapsed seconds time tztime until"},
    "Todo": {Trait.PRIVATE_ONLY: "search todo", WRITE: "add change remove setpriority"},
    "Topic": {READ: "get list", WRITE: "add change fit insert redo remove reorder replace set swap undo"},
    "URL": {READ: "stats", Trait.OVERHEARS | Trait.NAMELESS: "last"},
    "Unix": {READ: "errno sysuptime"},
    "Utilities": {READ: "countargs echo ignore last sample shuffle sort success"},
    "Web": {READ: "urlquote urlunquote"},
}

STOCK: dict[str, dict[str, Trait]] = {plugin: {} for plugin in _DENIED} | {
    plugin: {name.replace(".", " "): traits for traits, names in groups.items() for name in names.split()}
    for plugin, groups in _COMMANDS.items()
}
