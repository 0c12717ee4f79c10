"""What a sender of webhooks has."""

import hashlib
import hmac
import json
import os
import subprocess
from dataclasses import dataclass

import aiohttp

SECRETS = {name: f"test-only-{name}-secret" for name in ("announce", "reload", "update", "deploy")}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@dataclass
class Answer:
    status: int
    text: str
    headers: dict


def bearer(hook):
    return {"Authorization": f"Bearer {SECRETS[hook]}"}


def signature(secret, body):
    return {"X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}"}


async def request(url, body=b"", headers=None, method="POST"):
    data = json.dumps(body).encode() if isinstance(body, dict | list) else body
    async with aiohttp.ClientSession() as session, session.request(method, url, data=data, headers=headers) as reply:
        return Answer(reply.status, (await reply.text()).strip(), dict(reply.headers))


def push(*messages, **changes):
    commits = [
        {"id": str(number) * 40, "message": message, "author": {"name": "Alice"}}
        for number, message in enumerate(messages, 1)
    ]
    return {
        "ref": "refs/heads/main",
        "after": "f" * 40,
        "compare": "https://example.org/compare",
        "created": False,
        "deleted": False,
        "forced": False,
        "commits": commits,
        "repository": {"full_name": "acme/app"},
        "pusher": {"name": "alice"},
    } | changes


def git(folder, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *identity, *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(repository, files):
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--allow-empty", "--message", "Change")
    return head(repository)


def head(repository):
    return git(repository, "rev-parse", "HEAD")[:7]
