"""The shapes of a log's lines. No I/O."""

import re

from chinwag.core.text import without_controls
from chinwag.infra.logfiles.dates import Calendar, midnight
from chinwag.infra.logfiles.entry import LogEntry

_STAMP = re.compile(
    r"(\[)?(?:(\d{4})[-/](\d\d)[-/](\d\d)(?:T| +))?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d|60)(?:[.,]\d+)?)?"
    r"(?: ?([AaPp])[Mm])?(?:Z|[+-]\d\d:?\d\d)?(?(1)\])(?![^ \t<])",
    re.ASCII,
)
_DAY_LINE = re.compile(
    r"--- (?:Log opened|Log closed|Day changed) \S+ (\w+) +(\d\d?) (?:([01]\d|2[0-3]):(\d\d):(\d\d) )?(\d{4})"
)
_MODES = r"[~&@%+!]{0,5}"
_NICK = r"[^\s<>:~&@%+!*=#-][^\s<>:]*+"
# irssi adds `:#channel` when the window shows another. `:@#channel` was for operators only, and doesn't match.
_TARGET = r"(?::#[^\s>]*)?"
# Ubuntu's archive puts a space after each `]`, in nicks too.
_MESSAGE = re.compile(rf"[ \t]*< *{_MODES}({_NICK}(?:(?<=\]) [^\s<>:]*+)*){_TARGET}>(?:[ \t]|$)")
_ACTION = re.compile(rf"[ \t]*\*[ \t]{_MODES}({_NICK}){_TARGET}(?: +|$)")
# People change the prefixes of WeeChat's events to arrows and signs. Unicode counts U+2139, "information", as a letter.
_WEECHAT_MESSAGE = re.compile(rf"\t *{_MODES}(?!\u2139)(?=[\w\[\]\\`^{{|}}])({_NICK})(?:\t|$)")
# The archive writes actions as it does events, so only their words tell them apart.
_ARCHIVE_ACTION = re.compile(r"=== ((?:[\w\[\\`^{|}-]|\](?: (?! ))?)++) +")
_ARCHIVE_EVENT = re.compile(r"\]  ?has (?:joined|left|quit)\b| has (?:joined|left) #| is now known as | was kicked ")
# Limnoria writes this in place of a line that its speaker kept out of the log.
_WITHHELD = "-= THIS MESSAGE NOT LOGGED =-"


class LogParser:
    """Parses a log's lines, which it must be given in order. `day` is the midnight on which the log starts."""

    def __init__(self, day: int = 0) -> None:
        self._calendar = Calendar(day)
        self._speech_is_unstamped = False

    def read(self, number: int, line: str) -> LogEntry:
        """Parse the next line. One that nobody said gives an entry with no nick."""
        line = line.rstrip("\r\n")
        if not line.isprintable():
            line = without_controls(line).lstrip("\ufeff").replace("\xa0", " ")
        line = line.strip()
        stamp = _STAMP.match(line)
        if stamp and self._keep_time(stamp):
            start = stamp.end()
            said = _MESSAGE.match(line, start) or _WEECHAT_MESSAGE.match(line, start) or _ACTION.match(line, start)
        else:
            start, said = 0, self._unstamped(line)
        at = float(self._calendar.now)
        if not said or line[said.end() :] == _WITHHELD:
            return LogEntry(number, at, "", line[start:].strip().replace("\t", " "))
        is_action = said.re is _ACTION or said.re is _ARCHIVE_ACTION
        return LogEntry(number, at, said[1].replace(" ", ""), line[said.end() :], is_action)

    def _keep_time(self, stamp: re.Match[str]) -> bool:
        bracket, year, month, day, hour, minute, second, half = stamp.groups()
        hours = int(hour)
        if half:
            hours %= 12
            if half in "Pp":
                hours += 12
        seconds = hours * 3600 + int(minute) * 60 + int(second or 0)
        if not year:
            self._calendar.advance(seconds, may_be_twelve_hour=bool(bracket and not second and not half))
        elif (start := midnight(year, month, day)) is None:
            return False
        else:
            self._calendar.set(start, seconds)
        return True

    def _unstamped(self, line: str) -> re.Match[str] | None:
        if line.startswith("=== "):
            if line.endswith("===") or _ARCHIVE_EVENT.search(line):
                return None
            return _ARCHIVE_ACTION.match(line)
        change = _DAY_LINE.match(line)
        if change:
            month, day, hour, minute, second, year = change.groups("0")
            start = midnight(year, month, day)
            if start is not None:
                self._calendar.set(start, int(hour) * 3600 + int(minute) * 60 + int(second))
            return None
        # Without a time, a lone `<word>` or a `* bullet` is more likely markup than speech.
        said = _MESSAGE.match(line)
        if said and said.end() < len(line):
            self._speech_is_unstamped = True
            return said
        return _ACTION.match(line) if self._speech_is_unstamped else None
