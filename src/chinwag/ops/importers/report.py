"""What an import did and did not do. It holds names and counts, never a value or anybody's words."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from chinwag.core.text import one_line


@dataclass
class Report:
    added: Counter[str] = field(default_factory=Counter)
    # What the home has, or was given by an earlier import.
    known: Counter[str] = field(default_factory=Counter)
    # By kind and reason, the labels of what was not carried over. An empty one is only counted.
    left: defaultdict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)

    def leave(self, kind: str, why: str, *labels: str) -> None:
        if labels:
            self.left[kind, why] += (one_line(label, 200) for label in labels)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def lines(self, dry_run: bool) -> Iterator[str]:
        yield ("Would import:" if dry_run else "Imported:") if self.added else "Nothing new to import."
        yield from (f"  {kind}: {count:,}" for kind, count in self.added.items())
        if self.known:
            yield "The same here, or dealt with by an earlier import:"
            yield from (f"  {kind}: {count:,}" for kind, count in self.known.items())
        if self.left:
            yield "Not carried over:"
        for (kind, why), labels in self.left.items():
            yield from _wrapped(f"{kind} ({len(labels):,}): {why}", "  ")
            yield from _wrapped(", ".join(dict.fromkeys(filter(None, labels))), "      ")
        if self.notes:
            yield "Before you start the bot:"
        for note in self.notes:
            yield from _wrapped(note, "  - ")
        if dry_run:
            yield "This was a dry run: nothing has changed."


def _wrapped(text: str, lead: str) -> list[str]:
    hang = " " * max(len(lead), 4)
    text = one_line(text, len(text))
    return textwrap.wrap(
        text, 110, initial_indent=lead, subsequent_indent=hang, break_long_words=False, break_on_hyphens=False
    )
