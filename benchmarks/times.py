"""How many reminder phrases code reads, and how many it reads wrongly.

    python benchmarks/times.py benchmarks/time_phrases

A line of a phrase file is `phrase | times | text`. The times are on the asker's clock, each as `[[YYYY-]MM-DD ]HH:MM`,
with today's date or this year if that is left out. A recurrence gives its first three. `ask` means that no time is
right. A line `@ NOW ZONE` sets the present and the asker's zone. The answers are model-labelled.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from chinwag.core.errors import ChinwagError
from chinwag.text.times import following, read


@dataclass(frozen=True)
class Case:
    phrase: str
    now: datetime
    times: list[datetime]
    text: str


def cases(path: Path) -> Iterator[Case]:
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("@ ") and "|" not in line:
            _, stamp, zone = line.split()
            now = datetime.fromisoformat(stamp).replace(tzinfo=ZoneInfo(zone))
        elif line and not line.startswith("#"):
            phrase, answer, *text = (part.strip() for part in line.split("|"))
            times = [] if answer == "ask" else [_instant(one, now) for one in answer.split(", ")]
            yield Case(phrase, now, times, "".join(text))


def _instant(words: str, now: datetime) -> datetime:
    day, _, clock = words.rpartition(" ")
    day = f"{now:%Y-%m-%d}"[: 10 - len(day)] + day
    return datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=now.tzinfo).astimezone(UTC)


def judge(case: Case) -> tuple[str, str]:
    """The verdict, and what was read."""
    try:
        reading = read(case.phrase, case.now, case.now.tzinfo)
    except ChinwagError as error:
        return "unread" if case.times else "rightly refused", str(error)
    times = [reading.at]
    while reading.rule and len(times) < 3 and (at := following(reading.rule, times[-1])):
        times.append(at)
    found = f"{', '.join(f'{at:%Y-%m-%d %H:%M %Z}' for at in times)} | {reading.text}"
    if [at.astimezone(UTC) for at in times] != case.times:
        return "wrong time", found
    return "right" if reading.text == case.text else "wrong text", found


def main(folder: Path) -> None:
    for path in sorted(folder.glob("*.txt")):
        began = time.process_time()
        results = [(case, *judge(case)) for case in cases(path)]
        each = (time.process_time() - began) / len(results) * 1000
        counts = Counter(verdict for _, verdict, _ in results)
        print(f"{path.name}: {len(results)} phrases, {dict(counts)}, {each:.1f} ms of CPU each")
        for case, verdict, found in results:
            if not verdict.startswith("right"):
                print(f"  {verdict}: {case.phrase} -> {found}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
