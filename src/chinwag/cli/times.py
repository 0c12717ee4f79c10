import click


@click.command()
def time() -> None:
    """To be written."""
