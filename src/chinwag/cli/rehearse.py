import click


@click.command()
def rehearse() -> None:
    """To be written."""
