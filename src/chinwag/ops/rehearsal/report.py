"""A rehearsal's report, for a person or as JSON."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from rich.text import Text

from chinwag.core.text import duration, one_line, plural
from chinwag.features.chat.settings import passive_mode
from chinwag.ops.rehearsal.host import Understudy
from chinwag.ops.rehearsal.model import ANSWER_SECONDS, ANSWER_TOKENS, CHARACTERS_IN_A_TOKEN
from chinwag.ops.rehearsal.replay import Cue, Report
from chinwag.runtime.context.history import opt_in_only

DAY = 86_400
# A shorter log says too little about a day.
SHORTEST_SAMPLE = 1800
LONGEST_QUOTE = 300


def as_json(report: Report) -> Iterator[str]:
    """An object for each cue, and then one with the totals."""
    for cue in report.cues:
        entry = cue.entry
        yield json.dumps(
            {
                "line": entry.number,
                "nick": entry.nick,
                "text": entry.text,
                "why": cue.why,
                "unasked": cue.unasked,
                "spoke": cue.spoke,
                "held": cue.held or None,
                "says": cue.says or None,
                "model": cue.model or None,
                **_spent([cue]),
            }
        )
    totals = {
        "lines": report.lines,
        "seconds": round(report.seconds),
        "replies": sum(cue.spoke for cue in report.cues),
        **_spent(report.cues),
        "held": dict(report.held.most_common()),
    }
    yield json.dumps({"totals": totals})


def for_people(report: Report, host: Understudy, width: int) -> Iterator[Text]:
    mode = host.get(passive_mode) if host.loaded(passive_mode.plugin) else "off"
    privacy = "on" if host.get(opt_in_only) else "off"
    heading = f"{host.room.nick} in {host.place.channel}: passive_mode {mode}, privacyOptInOnly {privacy}\n"
    yield Text(heading, "bold")
    for cue in report.cues:
        yield from _cue(cue, width)

    replies = Counter(cue.why for cue in report.cues if cue.spoke)
    times = plural(replies.total(), "time")
    yield Text(
        f"It would have spoken {times} in {plural(report.lines, 'line')} over {duration(report.seconds)}", "bold"
    )
    yield from _counts(replies)
    if report.held:
        yield Text("\nWhat held it back", "bold")
        yield from _counts(report.held)
    if models := sorted({cue.model for cue in report.cues if cue.model}):
        yield Text("\nEstimated cost", "bold")
        for model in models:
            cues = [cue for cue in report.cues if cue.model == model]
            cost, bill = _cost(cues), f"  {model}, {plural(len(cues), 'turn')}: {_bill(cues)}"
            if cost and report.seconds >= SHORTEST_SAMPLE:
                bill += f"\n  At this pace, ${cost * DAY / report.seconds:,.2f} a day"
            yield Text(bill + ("\n  Set plugins.LLM.modelPrices to give it a price." if cost is None else ""))
        yield Text(
            f"\nNo model was called. This assumes that it always answers, with {ANSWER_TOKENS} tokens,\nin "
            f"{ANSWER_SECONDS} seconds and with no tool, and that a token is {CHARACTERS_IN_A_TOKEN} characters.",
            "dim",
        )
    if mode == "smart" and host.get(opt_in_only):
        yield Text("\nsmart behaved as mention. To try it, add --set plugins.LLM.privacyOptInOnly=False", "yellow")
    elif mode != "smart" and not replies:
        yield Text(
            "\nTo see where it would speak unasked, add:\n"
            "  --set plugins.Chat.passive_mode=smart --set plugins.LLM.privacyOptInOnly=False",
            "yellow",
        )


def _cue(cue: Cue, width: int) -> Iterator[Text]:
    entry, when = cue.entry, datetime.fromtimestamp(cue.entry.at, UTC)
    # A log with no dates starts in 1970.
    stamp = f"{when:%H:%M}" if when.year == 1970 else f"{when:%Y-%m-%d %H:%M}"
    why = (cue.why, "yellow" if cue.unasked else "green") if cue.spoke else (f"{cue.why}, not sent: {cue.held}", "red")
    bill = f"  {_bill([cue])}" if cue.model else ""
    yield Text.assemble((f"line {entry.number}  {stamp}  ", "dim"), why, (bill, "dim"))
    said = one_line(f"<{entry.nick}> {entry.text}", LONGEST_QUOTE)
    quote = Text(textwrap.fill(said, width, initial_indent="  ", subsequent_indent="    "))
    quote.stylize("cyan", 0, len(entry.nick) + 4)
    yield quote + (f"\n  -> {cue.says}\n" if cue.says else "\n")


def _counts(counts: Counter[str]) -> Iterator[Text]:
    for cause, count in counts.most_common():
        yield Text(f"{count:>7,}  {cause}")


def _cost(cues: Sequence[Cue]) -> float | None:
    return None if any(cue.cost is None for cue in cues) else round(sum(cue.cost or 0.0 for cue in cues), 8)


def _spent(cues: Sequence[Cue]) -> dict[str, float | None]:
    return {
        "prompt_tokens": sum(cue.prompt_tokens for cue in cues),
        "completion_tokens": sum(cue.completion_tokens for cue in cues),
        "cost": _cost(cues),
    }


def _bill(cues: Sequence[Cue]) -> str:
    prompt, completion, cost = _spent(cues).values()
    price = "price unknown" if cost is None else "free" if not cost else f"${cost:.4f}" if cost >= 1e-4 else "<$0.0001"
    return f"{prompt:,} + {completion:,} tokens, {price}"
