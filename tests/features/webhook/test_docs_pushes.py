"""A repository as a channel's docs, which a forge's push has read again."""

import asyncio
import json

from hook_rig import commit, git, push, request, signature

SECRET = "test-only-docs-secret"


async def until_listed(channel, words):
    async with asyncio.timeout(100):
        while True:
            listed = await channel.stage.command(f"docs list {channel.name}")
            if words in listed and "still reading" not in listed:
                return
            await asyncio.sleep(0.5)


async def test_a_signed_push_brings_a_repositorys_change_into_answers(channel, pages, model, tmp_path):
    await channel.set_globally("recallByMeaning", False)
    await channel.set_globally("plugins.Webhook.secrets", json.dumps({"docs": SECRET}))
    repository = tmp_path / "secret-parent" / "zorb"
    repository.mkdir(parents=True)
    git(repository, "init", "--quiet")
    commit(repository, {"guide/ports.md": "# Ports\n\nThe zorbd daemon listens on port 7741."})
    await channel.stage.command(f"docs add {channel.name} {repository.as_uri()}")
    await until_listed(channel, "1 file")

    commit(repository, {"guide/ports.md": "# Ports\n\nThe zorbd daemon listens on port 7742.", "new.md": "Welcome."})
    body = json.dumps(push("Move the port")).encode()
    headers = {"X-GitHub-Event": "push", "Content-Type": "application/json"} | signature(SECRET, body)
    assert (await request(f"{pages.removesuffix('/llm')}/hooks/docs", body, headers)).status == 202
    await until_listed(channel, "2 files")

    model.will_say("On port 7742.")
    answer = await channel.say("alice", "chinwag: which port does zorbd listen on?")
    assert answer == ["alice: On port 7742.", "Source: guide/ports.md"]
    prompt = json.dumps(model.requests[-1].messages)
    assert "7742" in prompt and "7741" not in prompt
    await channel.say("alice", "@docs list")
    assert "secret-parent" not in " ".join([prompt, *channel.heard])
