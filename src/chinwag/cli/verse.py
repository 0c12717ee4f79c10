import click


@click.group()
def verse() -> None:
    """To be written."""
