from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.setting import Scope
from chinwag.features.verse.settings import feature
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.subject import Subject

idle_seconds = feature.setting(
    "verseRoleplayStickyTtlSeconds", 900, Scope.CHANNEL, "Seconds without a turn after which `rp on` ends; 0 for never."
)


class Sticky:
    """Who has said `rp on`, and when they last played. A restart ends it."""

    def __init__(self, services: Services) -> None:
        self._clock = services.clock
        self._played: BoundedDict[tuple[str, str, str], float] = BoundedDict(10_000)

    def renew(self, call: Call) -> None:
        self._played[call.line.conversation_key] = self._clock.monotonic()

    def end(self, call: Call) -> None:
        self._played.pop(call.line.conversation_key, None)

    def evict(self, subject: Subject) -> None:
        subject.evict(self._played)

    def holds(self, call: Call) -> bool:
        played, limit = self._played.get(call.line.conversation_key), call.get(idle_seconds)
        return played is not None and (not limit or self._clock.monotonic() - played < limit)


feature.holds("roleplay mode", evict=lambda services, subject: services.state(Sticky).evict(subject))
