from pathlib import Path

import click

from chinwag.ops.cli.history_import import import_logs
from chinwag.ops.cli.options import homeless


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8901, show_default=True, help="0 picks a free one.")
@click.option("--network", default="", help="The bot's name for the network of logs whose path names none.")
@click.option(
    "--seconds", type=click.FloatRange(0.01, 60), default=1.0, show_default=True, help="When a search is cut short."
)
@homeless
def serve(folder: Path, host: str, port: int, network: str, seconds: float) -> None:
    """Let the bot search a folder of channel logs.

    Requests must bear the token in CHINWAG_HISTORY_TOKEN, if that is set.
    """
    import asyncio
    import os
    import signal
    from collections import defaultdict

    from chinwag.core.text import plural
    from chinwag.features.history.folder import Folder
    from chinwag.features.history.server import TOKEN_VARIABLE, serving

    logs = Folder(folder, network)

    def describe() -> None:
        channels = defaultdict(set)
        for log in logs.logs(lambda _: True):
            channels[log.network.lower()].add(log.channel.lower())
        for name, found in sorted(channels.items()):
            where = f"on network {name}" if name else "not served, since no path names the network: give --network"
            click.echo(f"{plural(len(found), 'channel')} {where}.", err=True)
        if not channels:
            click.echo(f"No channel's logs are in {folder} yet. Their names must be like libera/#chan.log.", err=True)

    async def run() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with serving(logs, host, port, os.environ.get(TOKEN_VARIABLE, "").strip(), seconds) as url:
            click.echo(f"Listening on {url}")
            await asyncio.to_thread(describe)
            await stop.wait()

    asyncio.run(run())


@click.group(commands=[serve, import_logs])
def history() -> None:
    """Serve old logs, or import them."""
