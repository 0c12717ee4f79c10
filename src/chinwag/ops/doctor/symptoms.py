"""What the last day's log explains. Its lines are counted and never quoted, since they may quote people."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from chinwag.core.text import plural
from chinwag.ops.doctor.finding import Finding, note, ok, warning
from chinwag.ops.doctor.home import CheckedHome

MOST_BYTES = 2**23
_LINE = re.compile(r"[A-Z]+ (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d) chinwag (?:\[\w+\] )?(.*)")
_TURN = "completion_timing op=assistant_step_1 "
_FORGET = "The bot drops such lines itself. If one sticks, say `forget` in that channel, not in private."


@dataclass(frozen=True)
class _Symptom:
    pattern: str
    level: Callable[[str, str], Finding]
    text: str
    mend: str


_SYMPTOMS = (
    _Symptom(
        r".*No API key configured|\S+ failed \(bad_(?:key|token)\)",
        warning,
        "A key was missing or rejected",
        "If the keys above are right, the bot was started with others: check its unit or container, and restart it.",
    ),
    _Symptom(
        r"\S+ refused on content grounds",
        note,
        "A provider refused a request for its content",
        "That is no fault, and nothing needs restarting. For the reason, search the log for 'on content grounds'.",
    ),
    _Symptom(
        r"completion_timing op=prompt_rewrite ",
        note,
        "A refused picture's prompt was reworded, which puts 🔁 before the reply",
        "To turn that off, set drawAutoRewriteMax to 0.",
    ),
    _Symptom(
        r"assistant_completion: reply invented ",
        note,
        "A model made up a link, and the bot caught it before it was sent",
        "If that is frequent, choose an assistantModel that is better with tools.",
    ),
    _Symptom(r"assistant_completion: reply blamed a tool", note, "A model blamed a tool that never ran", _FORGET),
    _Symptom(r"history_strip ", note, "Failure lines or repeats were kept out of a turn's history", _FORGET),
    _Symptom(
        r"Can't save a file in ",
        warning,
        "A page or picture couldn't be saved, so there was no link",
        "Check the folder's owner and free space. For the cause, search the log for \"Can't save a file\".",
    ),
    _Symptom(
        r"Nothing can be saved: ",
        warning,
        "The database turned changes down",
        "Free its disk, or close the program that locks it. The log says which, after 'Nothing can be saved'.",
    ),
    _Symptom(
        r"Can't listen on ",
        warning,
        "The bot's HTTP server couldn't start",
        "Set plugins.LLM.httpListen to a free HOST:PORT.",
    ),
)


def check(checked: CheckedHome) -> Iterator[Finding]:
    if not (log := checked.home.log).exists():
        yield note(f"There is no log yet in {log}.")
        return
    newest = _tail(log, MOST_BYTES)
    # The log may have been rotated a moment ago.
    text = _tail(log.with_name(f"{log.name}.1"), MOST_BYTES - len(newest)) + newest
    lines = text.decode(errors="replace").splitlines()
    cut = ", by its last 8 MiB," if len(text) == MOST_BYTES else ""
    # The log is in local time.
    since = (datetime.now().astimezone() - timedelta(days=1)).strftime("%Y-%m-%dT%H:%M:%S")
    recent = [(found[1], found[2]) for found in map(_LINE.match, lines) if found and found[1] >= since]
    counts, latest = Counter[_Symptom](), {}
    for symptom in _SYMPTOMS:
        for at in (at for at, text in recent if re.match(symptom.pattern, text)):
            counts[symptom], latest[symptom] = counts[symptom] + 1, at
    turns = plural(sum(text.startswith(_TURN) for _, text in recent), "turn")
    yield ok(f"{log}{cut} has {turns} in the last 24 hours.")
    for symptom, count in counts.items():
        last = latest[symptom].replace("T", " ")
        yield symptom.level(f"{symptom.text}: {plural(count, 'time')}, last at {last}.", symptom.mend)


def _tail(log: Path, size: int) -> bytes:
    if not log.exists():
        return b""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read(size)
