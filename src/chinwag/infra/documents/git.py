"""Reads the documents of a git repository, from a shallow clone that is deleted afterwards."""

import asyncio
import os
import re
import shutil
import signal
import tempfile
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, PIPE

from chinwag.core.errors import ChinwagError
from chinwag.infra.documents import limits
from chinwag.infra.documents.credentials import authorization, without_credentials
from chinwag.infra.documents.folder import read_folder, stays_within
from chinwag.infra.documents.forges import on_forge
from chinwag.infra.documents.records import RawDocument, Skipped

_INHERITED = ("PATH", "HOME", "SSH_AUTH_SOCK", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR")
_ENVIRONMENT = {
    # Any other protocol runs a program that the URL names.
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    # The machine's own configuration could name hooks, and filters that a repository's attributes would run.
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
    "LC_ALL": "C",
}
_CLONE = ("clone", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--template=")
# What git prints may hold a credential or a path, so it is only matched, and never passed on.
_REASONS = {
    r"transport '.*' not allowed|remote helper": "I clone only over https, http, ssh, git and file.",
    r"Remote branch .* not found": "The repository has no such branch.",
    r"dubious ownership": "Git won't clone a repository of another user of my machine. Add a folder with its files.",
    r"Host key verification": "The host's SSH key is not in the known_hosts file of the bot's user.",
    r"Authentication failed|could not read (Username|Password)|Permission denied|error: 40[13]": (
        "The repository does not exist, or it needs a login that I don't have."
    ),
    r"error: 30\d": "The repository has moved. Add its new address.",
    r"not found|not appear to be a git|not valid: is this a git": "There is no git repository at that address.",
    r"not resolve host": "I couldn't find a host of that name.",
    r"certificate|SSL|TLS": "The host's TLS or its certificate is not valid.",
    r"to connect|Connection (refused|timed out)": "I couldn't connect to the repository's host.",
    r"dumb http": "That server can't make a shallow clone. Clone it yourself, and add the folder.",
    r"No space left": "There is no room on the disk for the clone.",
}
_SECONDS_BETWEEN_SIZE_CHECKS = 1.0


async def read_repository(source: str) -> AsyncGenerator[RawDocument | Skipped]:
    """Yield a repository's documents. A branch may follow the URL, after `#`."""
    forge = on_forge(source)
    scratch = Path(await asyncio.to_thread(tempfile.mkdtemp, prefix="chinwag-docs-"))
    try:
        clone = scratch.resolve() / "clone"
        url, _, branch = source.partition("#")
        if forge and not branch:
            branch = forge.branch
        await _clone(url, branch, clone)
        if not branch:
            branch = await _git("-C", str(clone), "branch", "--show-current", watched=clone) or "HEAD"
        folder = clone / forge.folder if forge else clone
        if not stays_within(clone, folder):
            raise ChinwagError("That folder is not within the repository.")
        async with aclosing(read_folder(folder)) as found:
            async for item in found:
                if forge and isinstance(item, RawDocument):
                    item = replace(item, url=forge.link(branch, item.name))
                yield item
    finally:
        await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)


async def _clone(url: str, branch: str, clone: Path) -> None:
    # After a redirect, git would send the credentials to a host that the owner did not choose.
    config = {"core.hooksPath": os.devnull, "http.followRedirects": "false"}
    if url.lower().startswith("http"):
        # In the URL, a password would show in the list of processes.
        header = authorization(url)
        if header:
            config["http.extraHeader"] = f"Authorization: {header}"
        forge = on_forge(url)
        url = forge.clone_url if forge else without_credentials(url)
    options = [f"--branch={branch}"] if branch else []
    await _git(*_CLONE, *options, "--", url, str(clone), watched=clone, config=config)


async def _git(*arguments: str, watched: Path, config: dict[str, str] | None = None) -> str:
    """Run git and return what it printed. It is stopped if it takes too long, or if `watched` grows too large."""
    try:
        git = await asyncio.create_subprocess_exec(
            "git",
            *arguments,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            env=_environment(config or {}),
            start_new_session=True,
        )
    except FileNotFoundError:
        raise ChinwagError("Git is not installed on the bot's machine.") from None
    except ValueError:
        raise ChinwagError("That is not a well-formed git URL.") from None
    with suppress(OSError):
        os.setpriority(os.PRIO_PGRP, git.pid, 19)
    assert git.stdout and git.stderr
    ended = asyncio.create_task(git.wait())
    try:
        async with asyncio.timeout(limits.CLONE_SECONDS):
            while not ended.done():
                await asyncio.wait([ended], timeout=_SECONDS_BETWEEN_SIZE_CHECKS)
                if await asyncio.to_thread(_size, watched) > limits.CLONE_BYTES:
                    raise ChinwagError(f"The repository is larger than {limits.in_mib(limits.CLONE_BYTES)}.")
    except TimeoutError:
        raise ChinwagError(f"The repository took more than {limits.CLONE_SECONDS} seconds to clone.") from None
    finally:
        if not ended.done():
            with suppress(ProcessLookupError):
                os.killpg(git.pid, signal.SIGKILL)
        # Read only now, so that a server which makes git print without end fills a pipe and not the bot's memory.
        output, complaint = await git.communicate()
    if git.returncode:
        said = complaint.decode(errors="replace")
        reasons = (reason for pattern, reason in _REASONS.items() if re.search(pattern, said))
        raise ChinwagError(next(reasons, f"Git couldn't clone the repository, and ended with status {git.returncode}."))
    return output.decode(errors="replace").strip()


def _environment(config: dict[str, str]) -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _ENVIRONMENT
    environment["GIT_CONFIG_COUNT"] = str(len(config))
    for number, (key, value) in enumerate(config.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


def _size(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):  # Git renames and deletes files as it works.
                total += Path(parent, name).lstat().st_size
    return total
