"""Remembers what the tools last did for each person, since their next question may be about that."""

from chinwag.core.bounded_dict import BoundedDict
from chinwag.core.clock import Clock
from chinwag.core.line import Line
from chinwag.runtime.safety.guards import Record
from chinwag.text.checks.claims import Effect


class ToolRecords:
    """Holds the record of each conversation's last turn that used tools, in memory only."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        # Each record with the time at which it expires.
        self._records: BoundedDict[tuple[str, str, str], tuple[Record, float]] = BoundedDict(10_000)

    def keep(self, line: Line, record: Record, seconds: float) -> None:
        """Keep the record for the line's speaker there, for that long."""
        now = self._clock.monotonic()
        self._records.drop_oldest_while(lambda entry: entry[1] < now)
        self._records[line.conversation_key] = record, now + seconds

    def last(self, line: Line) -> Record:
        """Return the record that is kept for the line's speaker there, or else an empty one."""
        if line.conversation_key in self._records:
            record, until = self._records[line.conversation_key]
            if until >= self._clock.monotonic():
                return record
        return Record(Effect(0))
