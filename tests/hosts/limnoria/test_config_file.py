"""Changing single entries of a configuration file, whatever else it holds."""

import random

from chinwag.hosts.limnoria.config import config_file

PIECES = [
    "# note",
    "",
    "a: 1",
    "A: 2",
    "b: x \\\n y",
    "c: \\\\",
    "d: é",
    "no colon",
    "e: \\x",
    "f: cut \\",
    "g: \udcff",
]


def values(text):
    return {key: entry.value for key, entry in config_file.readable(text).items()}


def test_an_update_changes_only_its_own_entries():
    chance = random.Random(1)
    for _ in range(2000):
        text = "\n".join(chance.choices(PIECES, k=chance.randrange(8))) + chance.choice(["", "\n"])
        changes = {key: chance.choice([None, f"{key}: new"]) for key in chance.sample("abcz", 2)}
        after = config_file.updated(text, changes)
        kept = {key: value for key, value in values(text).items() if key not in changes}
        assert values(after) == kept | {key: "new" for key, line in changes.items() if line}
        faults = [[entry.fault for entry in config_file.entries(each) if entry.fault] for each in (text, after)]
        assert faults[0] == faults[1]
