"""`chinwag facts` tries a file of facts without a bot, and `chinwag import facts` teaches them to one."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from chinwag.core.line import EVERYWHERE, is_channel
from chinwag.core.names import fold
from chinwag.core.text import without_controls
from chinwag.ops.cli.importing import dry_run_option, import_, run_import
from chinwag.ops.cli.options import chosen_home, home_option, homeless, set_option
from chinwag.ops.cli.piped import input_lines

if TYPE_CHECKING:
    from chinwag.infra.search.embedder import Embedder

_file = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
# Facts between two lines of progress.
_PROGRESS_STEP = 1000


@click.group()
@homeless
def facts() -> None:
    """Try a file of facts as a channel's."""


@facts.command()
@_file
@click.argument("query", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help='Print {"query": …, "name": …} for each; name is null if unsure.')
@homeless
def match(file: Path, query: tuple[str, ...], as_json: bool) -> None:
    """Show the fact that the bot would be sure enough to offer, unasked, to a question.

    FILE is CSV (name,text) or the database of Limnoria's Factoids plugin. Without a QUERY, it reads a query a line
    from standard input.
    """
    from chinwag.features.facts.matching import Matcher, vectors_of
    from chinwag.ops.importers.facts import files

    if not " ".join(query).strip() and (query or (sys.stdin.isatty() and not as_json)):
        raise click.UsageError("Give a QUERY, or a query a line on standard input.")
    found = files.read(file)
    for where, why in found.refused:
        click.echo(without_controls(f"Left out {where}: {why}"), err=True)
    if not found.facts:
        raise click.ClickException(f"{file} has no facts.")

    embedder, vectors = _embedder(), {}
    if embedder:
        for count, fact in enumerate(found.facts, 1):
            vectors[fact] = vectors_of(fact, embedder)
            if count % _PROGRESS_STEP == 0:
                click.echo(f"Embedding: {count:,} facts", err=True)
    matcher = Matcher(found.by_name, vectors)
    for text in [" ".join(query)] if query else input_lines(keep_blank=as_json):
        vector = embedder.embed([text])[0] if embedder and text.strip() else None
        sure = matcher.sure_answer(text, vector)
        if as_json:
            click.echo(json.dumps({"query": text, "name": sure.name if sure else None}))
        else:
            click.echo(without_controls(f"{sure.name} = {sure.text}") if sure else "No fact surely fits.")


def _embedder() -> "Embedder | None":
    import asyncio

    from chinwag.core.errors import ChinwagError
    from chinwag.infra.search.embedder import Embedder

    try:
        return asyncio.run(Embedder.load())
    except ChinwagError as error:
        click.echo(f"{error} Only a fact's own name will match.", err=True)
        return None


@import_.command("facts")
@_file
@click.option("--channel", default="", metavar="C", help="Their channel. A Factoids.db's folder names it by default.")
@click.option("--everywhere", is_flag=True, help="They hold on the whole network instead.")
@click.option("--network", default="", metavar="NAME", help="The network, if this home has several or none.")
@click.option(
    "--casemapping",
    type=click.Choice(["rfc1459", "strict-rfc1459", "ascii"], case_sensitive=False),
    default="rfc1459",
    show_default=True,
    help="The server's CASEMAPPING. It matters only for a channel with [, ], \\ or ~ in its name.",
)
@dry_run_option
@home_option
@set_option
def import_facts(file: Path, channel: str, everywhere: bool, network: str, casemapping: str, dry_run: bool) -> None:
    """Import facts from CSV (name,text), or from the database of Limnoria's Factoids plugin."""
    from chinwag.features.facts.fact import Audience
    from chinwag.ops.importers.facts import carry, files, network_named

    if channel and everywhere:
        raise click.UsageError("Give --channel or --everywhere, and not both.")
    found = files.read(file)
    if not found.facts and not found.refused:
        raise click.ClickException(f"{file} has no facts.")
    channel = channel or file.resolve().parent.name
    if not everywhere and not is_channel(channel):
        raise click.UsageError("Say whose facts these are, with --channel '#name' or --everywhere.")
    place = EVERYWHERE if everywhere else fold(channel, casemapping)
    run_import(partial(carry, found, Audience(network_named(chosen_home(), network.strip()), place)), dry_run)
