from importlib.resources import files

from chinwag.core.line import Place
from chinwag.core.setting import OperatorLimit, Scope, no_more
from chinwag.core.text import plural
from chinwag.runtime.api.call import Services
from chinwag.runtime.api.feature import Feature
from chinwag.runtime.context.history import opt_in_only


def _within_a_century(days: int) -> int:
    if days > 36_500:
        raise ValueError("at most 36500")
    return days


feature = Feature("Recall")
keep_days = feature.setting(
    "recallDays",
    90,
    Scope.CHANNEL,
    "Days for which a channel's lines are kept for recall, where privacyOptInOnly is off. 0 turns recall off "
    "and deletes them.",
    _within_a_century,
    operator_limit=OperatorLimit(no_more, ceiling=3650),
)
catchup_prompt = feature.setting(
    "catchupSystemPrompt",
    files(__package__).joinpath("catchup.txt").read_text("utf-8").strip(),
    Scope.CHANNEL,
    "What the model is told when it sums up for `catchup`.",
)


def is_on(services: Services, place: Place) -> bool:
    return services.context.overhears(place) and services.host.get(keep_days, place) > 0


def oldest_kept(days: float, now: float) -> float:
    return now - 86_400 * days


def kept_from(services: Services, place: Place) -> float:
    return oldest_kept(services.host.get(keep_days, place), services.clock.now())


@feature.retention
def what_is_kept(services: Services, place: Place) -> str | None:
    days = services.host.get(keep_days, place)
    if place.private or services.host.get(opt_in_only, place) or not days:
        return None
    return f"all lines for {plural(days, 'day')}"
