import click


@click.command()
def threads() -> None:
    """To be written."""
