"""Whether `code`, `draw` and long answers can give a link that leads to their file."""

import secrets
import socket
from collections.abc import AsyncIterator
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from chinwag.core.errors import ChinwagError
from chinwag.core.setting import address
from chinwag.infra.http.client import MOST_BYTES, Http, Response, TooLarge, Unreachable
from chinwag.infra.web import folder as files
from chinwag.infra.web.settings import host_and_port, listen, root, upload_url
from chinwag.infra.web.site import NO_SUCH_PAGE, links_base
from chinwag.ops.doctor.finding import Finding, fault, note, ok, warning
from chinwag.ops.doctor.home import CheckedHome, obstacle_to_writing

# The bot's own files have 128 random bits in their names.
_OURS = f"*_{'[0-9a-f]' * 32}.*"


async def check(checked: CheckedHome) -> AsyncIterator[Finding]:
    settings = checked.settings
    base, listening, folder = links_base(settings), settings.get(listen), files.location(settings, checked.home.data)
    own_server = not settings.get(root)
    if listening and not listening.endswith(":0") and (obstacle := await _obstacle_to_listening(checked, listening)):
        yield (fault if base and own_server else warning)(
            f"The bot can't serve at {listening}: {obstacle}.", "Set plugins.LLM.httpListen to a free HOST:PORT."
        )
    if not base:
        yield _no_address(checked)
        return
    try:
        address(base)
    except ValueError as error:
        yield fault(f"servers.http.publicUrl must be {error}.", "Correct it, or set plugins.LLM.httpUrlBase.")
        return
    if obstacle := obstacle_to_writing(folder):
        yield fault(
            f"No page or picture can be saved: {obstacle}.", "Give the bot's user that folder, or change httpRoot."
        )
        return
    if own_server and not listening:
        yield warning(
            f"httpListen is empty, so links to {base} work only if another server has {folder}.",
            "Set plugins.LLM.httpListen, or set httpRoot to your web server's folder.",
        )
    if _is_loopback(urlsplit(base).hostname or ""):
        yield warning(f"Links to {base} open only on this machine.", "Set plugins.LLM.httpUrlBase to a public address.")
    if not checked.http:
        yield ok(f"Links start with {base}, for files in {folder}. The address was not asked (--offline).")
    elif own_server and listening and not checked.running:
        yield note(f"Links start with {base}. With the bot stopped, that can't be tried.", "Run the doctor beside it.")
    else:
        yield await _follow(checked.http, base, folder, listening if own_server else "")


def _no_address(checked: CheckedHome) -> Finding:
    if checked.settings.get(listen).endswith(":0"):
        text = "Links lead to a port that changes at each start."
    else:
        without = "code and story give" if checked.settings.get(upload_url) else "code, draw and story give"
        text = f"There is no public address, so {without} no link, and long answers wait behind `more`."
    return warning(
        text,
        "Set plugins.LLM.httpUrlBase, such as https://bot.example/llm. Then have your web server pass /llm/ on to "
        "httpListen, or set httpRoot to a folder that it serves.",
    )


async def _obstacle_to_listening(checked: CheckedHome, listening: str) -> str:
    host, port = host_and_port(listening)
    if not checked.running:
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except (OSError, UnicodeError) as error:
            return str(getattr(error, "strerror", error)).partition(" (while")[0].lower()
    elif checked.http:
        here = listening.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:")
        try:
            if not _is_the_bots(await checked.http.get(f"http://{here}/llm/{_no_file()}")):
                return "another program answers there"
        except ChinwagError:
            return "it is running, and nothing answers there"
    return ""


async def _follow(http: Http, base: str, folder: Path, listening: str) -> Finding:
    """It publishes nothing, so it asks for the newest file, or for one that the bot's server will say it lacks."""
    file, content = _newest(folder)
    serve = f"pass {urlsplit(base).path}/ on to http://{listening}/llm/" if listening else f"serve {folder} at {base}/"
    mend = f"Have your web server {serve}, or correct plugins.LLM.httpUrlBase."
    try:
        response = await http.get(f"{base}/{file or _no_file()}")
    except Unreachable as error:
        return fault(f"{base} can't be reached from here ({type(error.__cause__ or error).__name__}).", mend)
    except TooLarge:
        return fault(f"{base} sends something other than the bot's files.", mend)
    if file and response.status == 200 and response.body == content:
        return ok(f"{base} serves the files in {folder}.")
    if not file and _is_the_bots(response):
        return ok(f"{base} leads to the bot's server.")
    if not file and not listening and response.status == 404:
        return note(f"{base} answers, but {folder} has no file yet to try.", "Ask the bot for `code`, and check again.")
    answer = "other content" if response.status == 200 else f"HTTP {response.status}"
    return fault(f"Links to {base} don't lead to the bot's files: it answers with {answer}.", mend)


def _newest(folder: Path) -> tuple[str, bytes]:
    """Never a person's export. Plain files go before pages, which a proxy may rewrite."""
    found = []
    for file in folder.glob(_OURS):
        try:
            if not file.name.startswith((f"{files.EXPORT}_", ".")) and (status := file.stat()).st_size < MOST_BYTES:
                found.append((file.suffix != ".html", status.st_mtime, file))
        except FileNotFoundError:  # The bot has just cleaned it up.
            continue
    return (max(found)[2].name, max(found)[2].read_bytes()) if found else ("", b"")


def _no_file() -> str:
    return f"doctor_{secrets.token_hex(4)}.txt"


def _is_the_bots(response: Response) -> bool:
    return response.status == 404 and response.body == NO_SUCH_PAGE.encode()


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"
