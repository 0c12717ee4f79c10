import click


@click.command("import")
def import_logs() -> None:
    """To be written."""
