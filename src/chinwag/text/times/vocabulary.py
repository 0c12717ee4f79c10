"""Numbers and the names of days and months, each as a table and as a pattern."""

import re
from collections.abc import Iterable


def any_of(words: Iterable[str]) -> str:
    """Return a pattern that matches any of the words, the longest first."""
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


def numbered(names: str, start: int = 0) -> dict[str, int]:
    """Number the names in a text, in order. Spellings that are joined by `|` get the same number."""
    return {name: n for n, spellings in enumerate(names.split(), start) for name in spellings.split("|")}


WEEKDAYS = numbered(
    "monday|mon tuesday|tue|tues|teusday wednesday|wed|weds|wensday|wendsday|wednsday thursday|thu|thur|thurs|thrusday "
    "friday|fri|firday saturday|sat|saterday sunday|sun"
)
MONTHS = numbered(
    "january|jan february|feb|febuary march|mar april|apr may june|jun july|jul august|aug september|sep|sept "
    "october|oct november|nov december|dec",
    1,
)
_SMALL = numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = {
    name: n * 10 for name, n in numbered("twenty thirty forty|fourty fifty sixty seventy eighty ninety", 2).items()
}
_ORDINALS = numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}
_VALUES = _SMALL | _TENS | _ORDINALS | {"last": -1, "final": -1, "other": 2, "alternate": 2}

WEEKDAY = any_of(WEEKDAYS)
MONTH = any_of(MONTHS)
SPELLED = rf"(?:{any_of(_TENS)}(?:(?:-| ?){any_of(list(_SMALL)[1:10])})?|{any_of(_SMALL)})"
WHOLE = rf"(?:\d{{1,9}}|{SPELLED})"
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)(?:-| ))?{any_of(_ORDINALS)})"
AND = r"(?: ?, ?(?:and |& )?| and | ?[&/+] ?)"
TOMORROW = r"(?:tomm?orr?ow|tomm?orr?o|tmrw?|tmw|tmro|tomoz|tomo|2morrow|2moro)"


def number(words: str) -> int:
    """Return the value of "21", "21st", "twenty-one" or "twenty first"."""
    digits = re.match(r"\d+", words)
    if digits:
        return int(digits[0])
    return sum(_VALUES[word] for word in re.findall(any_of(_VALUES), words))
