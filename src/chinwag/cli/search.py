import click


@click.command()
def search() -> None:
    """To be written."""
