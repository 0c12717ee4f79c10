import click

from chinwag.cli.history_import import import_logs


@click.group(commands=[import_logs])
def history() -> None:
    """Serve old logs, or import them."""
