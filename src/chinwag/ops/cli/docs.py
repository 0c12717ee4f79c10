"""`chinwag docs`: tries a source of docs without a bot."""

import json
import sys
from typing import TYPE_CHECKING

import click

from chinwag.core.text import clipped, one_line, without_controls
from chinwag.ops.cli.options import homeless
from chinwag.ops.cli.piped import input_lines

if TYPE_CHECKING:
    from chinwag.features.docs.local import LocalDocs
    from chinwag.features.docs.passages import FilePassage

# Characters of a passage that are shown to a person.
SHOWN = 300
# Passages between two lines of progress, where there is no terminal to draw a bar on.
PROGRESS_STEP = 2000


@click.group()
@homeless
def docs() -> None:
    """Try a project's docs as a channel's source."""


@docs.command()
@click.argument("source")
@click.argument("query", nargs=-1)
@click.option(
    "--top", type=click.IntRange(1, 1000), default=10, show_default=True, metavar="K", help="Passages for each query."
)
@click.option(
    "--json", "as_json", is_flag=True, help='Print {"query": …, "passages": [{"source": …, "text": …}, …]} for each.'
)
@click.option("--words-only", is_flag=True, help="Don't search by meaning. It starts far sooner, and needs no model.")
@homeless
def search(source: str, query: tuple[str, ...], top: int, as_json: bool, words_only: bool) -> None:
    """Search a folder, git URL or site URL as the bot would, by words and by meaning.

    Without a QUERY, it reads a query a line from standard input.
    """
    if not " ".join(query).strip() and (query or (sys.stdin.isatty() and not as_json)):
        raise click.UsageError("Give a QUERY, or a query a line on standard input.")
    if not source.strip():
        raise click.UsageError("Give a folder, a git URL or a site's URL as SOURCE.")
    loaded = _load(source, by_meaning=not words_only)
    for text in [" ".join(query)] if query else input_lines(keep_blank=as_json):
        found = loaded.search(text, top)
        if as_json:
            passages = [{"source": passage.file, "text": passage.searched} for passage in found]
            click.echo(json.dumps({"query": text, "passages": passages}))
        else:
            _show(found)


def _load(source: str, by_meaning: bool) -> "LocalDocs":
    import asyncio

    from rich.console import Console
    from rich.progress import Progress

    from chinwag.features.docs.local import LocalDocs

    terminal = Console(stderr=True)
    with Progress(console=terminal, transient=True, disable=not terminal.is_terminal) as progress:
        task = progress.add_task("Reading", total=None)

        def show(doing: str, done: int, total: int | None) -> None:
            progress.update(task, description=doing, completed=done, total=total)
            if not terminal.is_terminal and done % PROGRESS_STEP == 0:
                click.echo(f"{doing}: {done:,} passages", err=True)

        loaded = LocalDocs(show, lambda remark: click.echo(without_controls(remark), err=True))
        asyncio.run(loaded.read(source, by_meaning))
        loaded.index()
    return loaded


def _show(found: "list[FilePassage]") -> None:
    for passage in found:
        click.echo(f"{click.style(passage.citation, bold=True)}  {one_line(passage.title, SHOWN)}".rstrip())
        click.echo(f"    {clipped(one_line(passage.text, SHOWN + 1), SHOWN)}")
    if not found:
        click.echo("No passage matches.", err=True)
