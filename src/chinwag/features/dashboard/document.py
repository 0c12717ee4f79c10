"""Turns what was read into HTML. It blocks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING

from chinwag.core.text import duration, plural, without_controls
from chinwag.features.dashboard.charts import Chart, Column, Series, Unit, lined, ranked, stacked
from chinwag.features.dashboard.past import SPANS, Slice, Span, cache_share, percentile
from chinwag.features.dashboard.present import JOB_STATES, Allowance
from chinwag.infra.store.reply_traces import Reply
from chinwag.infra.web.policy import style_source
from chinwag.runtime.output.reply_traces import cost, tell

if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.runtime import Context

_HERE = "chinwag.features.dashboard"

Redact = Callable[[str], str]


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else cost(amount, 0)


def _round_dollars(amount: float) -> str:
    whole, _, cents = f"{amount:,.4f}".partition(".")
    return f"${whole}.{cents.rstrip('0'):0<2}" if int(cents) else f"${whole}"


def _seconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


DOLLARS = Unit(_dollars, _round_dollars, 0.0004)
SECONDS = Unit(_seconds, "{:g} s".format, 0.04)
SHARE = Unit("{:.0%}".format, "{:.0%}".format, 1)
COUNT = Unit("{:,.0f}".format, "{:,.0f}".format, 4)


@dataclass(frozen=True)
class Survey:
    now: float
    span: Span
    slices: Sequence[Slice]
    # The whole bot's day comes first.
    allowances: Sequence[Allowance]
    networks: Sequence[str]
    # Running, queued, and the limit.
    slots: tuple[int, int, int]
    jobs: Counter[tuple[str, str]]
    replies: Sequence[Reply]
    # For how long reply traces, and so guards, are known.
    why_days: int
    # Why nothing can be saved, or empty.
    unsaved: str
    # By network and place, and then by title.
    questions: Mapping[tuple[str, str], Counter[str]]


@cache
def policy() -> str:
    return (
        f"default-src 'none'; style-src {style_source(_style())}; img-src data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    )


def notice(text: str, login: bool, redact: Redact) -> str:
    return _templates().get_template("notice.html").render(text=text, login=login, redact=redact)


def render(survey: Survey, key: str, may_log_out: bool, redact: Redact) -> str:
    slices, name = survey.slices, _namer(survey)
    times = Counter[int]()
    for one in slices:
        times.update(one.times)
    return (
        _templates()
        .get_template("dashboard.html")
        .render(
            survey=survey,
            redact=redact,
            key=key,
            may_log_out=may_log_out,
            name=name,
            spent=sum(sum(one.models.values()) for one in slices),
            calls=sum(one.calls for one in slices),
            unpriced=sum(one.unpriced for one in slices),
            failed=sum(one.failures.total() for one in slices),
            median=percentile(times, 0.5),
            slowest=percentile(times, 0.95),
            cached=cache_share(slices),
            charts=_charts(survey, times, name),
            daily_cap=_daily_cap(survey),
            question_titles=sorted({title for counts in survey.questions.values() for title in counts}),
            job_kinds=sorted({kind for kind, _ in survey.jobs}),
            # Who talks to the bot in private is their own affair.
            replies=[reply if reply.place else replace(reply, nick="") for reply in survey.replies],
        )
    )


def _charts(survey: Survey, times: Counter[int], name: Callable[[str, str], str]) -> dict[str, Chart]:
    slices, columns = survey.slices, _columns(survey)

    def bars(values: Sequence[Mapping[str, float]], unit: Unit, cap: float = 0) -> Chart:
        return stacked(columns, ranked(values, unit), unit, cap)

    def latency(title: str, share: float, colour: str) -> Series:
        values = [percentile(one.times, share) for one in slices]
        return Series(title, values, _seconds(percentile(times, share) or 0), colour)

    places = [defaultdict[str, float](float) for _ in slices]
    for named, one in zip(places, slices, strict=True):
        for place, dollars in one.places.items():
            named[name(*place)] += dollars
    shares = [cache_share([one]) for one in slices]
    cached = Series("prompt tokens that were cached", shares, SHARE.value(cache_share(slices) or 0), "c0")
    return {
        "places": bars(places, DOLLARS, _daily_cap(survey)),
        "models": bars([one.models for one in slices], DOLLARS, _daily_cap(survey)),
        "latency": lined(columns, [latency("median", 0.5, "c0"), latency("95th percentile", 0.95, "c1")], SECONDS),
        "cache": lined(columns, [cached], SHARE),
        "failures": bars([{kind.replace("_", " "): n for kind, n in one.failures.items()} for one in slices], COUNT),
        "guards": bars([one.guards for one in slices], COUNT),
    }


def _daily_cap(survey: Survey) -> float:
    return survey.allowances[0].standing.cap.dollars if survey.span.daily else 0


def _columns(survey: Survey) -> list[Column]:
    span, columns = survey.span, []
    for back, one in zip(reversed(range(span.slices)), survey.slices, strict=True):
        start = _utc(one.start)
        day, hour = f"{start.day} {start:%b}", f"{start:%H:%M}"
        if span.daily:
            columns.append(Column(f"{start:%a} {day}", day * (back % span.label_every == 0)))
        else:
            columns.append(Column(f"{day} {hour}", hour * (start.hour % span.label_every == 0)))
    return columns


def _namer(survey: Survey) -> Callable[[str, str], str]:
    """A channel's network is named only where there is more than one."""
    seen = {network for one in survey.slices for network, place in one.places if place}
    seen |= {network for network, _ in survey.questions}
    seen |= {*survey.networks, *(reply.network for reply in survey.replies if reply.place)}

    def name(network: str, place: str) -> str:
        return without_controls(f"{place} ({network})" if len(seen) > 1 else place) if place else "private or upkeep"

    return name


def _utc(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


@cache
def _style() -> str:
    # The pages' colours, which are the rules before the first for an element.
    palette = files("chinwag.infra.web").joinpath("page.css").read_text("utf-8").partition("* {")[0]
    return palette + files(_HERE).joinpath("dashboard.css").read_text("utf-8")


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context

    @pass_context
    def redacted(context: "Context", value: object) -> object:
        """Plain text only. Markup is ours, and a secret that is a common word would break it."""
        return context["redact"](value) if type(value) is str else value

    templates = Environment(
        loader=PackageLoader(_HERE, "."),
        autoescape=True,
        finalize=redacted,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    templates.filters |= {"at": "{:.2f}%".format, "dollars": _dollars, "seconds": _seconds, "duration": duration}
    templates.filters |= {"share": SHARE.value, "commas": COUNT.value, "utc": _utc, "plural": plural}
    templates.globals |= {"style": _style(), "spans": SPANS, "job_states": JOB_STATES, "cost": cost}
    # A fact's name is somebody's words, and stays in its channel.
    templates.globals["tell"] = partial(tell, named=False)
    return templates
