"""Imports facts into one channel, or for a whole network."""

from dataclasses import replace

from chinwag.app.catalogue import COMMANDS
from chinwag.app.home import Home
from chinwag.features.facts.editor import as_row, read_facts
from chinwag.features.facts.fact import MOST_FACTS, Audience, key_of
from chinwag.features.facts.tables import facts
from chinwag.hosts.limnoria.launch.options import WrongOption
from chinwag.ops.importers.configuration import Entries
from chinwag.ops.importers.facts.files import FactFile
from chinwag.ops.importers.intake import Intake


def network_named(home: Home, given: str) -> str:
    """Return the home's network of that name or, given none, its only one. Raise `WrongOption` if there is doubt."""
    networks = Entries.of(home).networks
    if not networks:
        if not given:
            raise WrongOption("This home has no network yet. Run the bot once, or give --network NAME.")
        return given
    fitting = [name for name in networks if given.lower() in ("", name.lower())]
    if len(fitting) != 1:
        raise WrongOption(f"Give --network with one of this home's networks: {', '.join(networks)}.")
    return fitting[0]


def carry(file: FactFile, audience: Audience, intake: Intake) -> None:
    """Add the file's facts. One that the audience has already keeps its text."""
    report, taught = intake.report, read_facts(intake.db, audience)
    room, commands = MOST_FACTS - len(set(taught.values())), {command.name for command in COMMANDS}
    for where, why in file.refused:
        report.leave("entries", why, where)
    for fact in file.facts:
        if fact.key in taught and taught[fact.key].text == fact.text:
            report.known["facts"] += 1
        elif fact.key in taught:
            report.leave("facts", f"{audience} has another text under that name.", fact.name)
        elif room <= 0:
            report.leave("facts", f"{audience} can have {MOST_FACTS:,}.", fact.name)
        else:
            free = tuple(alias for alias in fact.aliases if key_of(alias) not in taught)
            report.leave("aliases", "they name other facts.", *(name for name in fact.aliases if name not in free))
            intake.insert(facts, **as_row(audience, replace(fact, aliases=free)))
            report.added[f"facts for {audience}"] += 1
            room -= 1
            if fact.key in commands:
                report.note(f"{fact.key} is a command too, so ask for that fact with `fact show {fact.key}`.")
