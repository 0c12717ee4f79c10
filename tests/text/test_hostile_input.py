"""What benchmarks/fuzz.py and benchmarks/scaling.py have found. A long input would take minutes if it backtracked."""

import re

import pytest

from chinwag.app.catalogue import TOOLS, setting_named
from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Person, Place, Room
from chinwag.features.verse import loading
from chinwag.hosts.limnoria.config import registry_file
from chinwag.text.conversation import prose
from chinwag.text.conversation.addressing import address
from chinwag.text.reply import markdown

LONG = 300_000
TOOL = {tool.name: tool for tool in TOOLS}


@pytest.mark.parametrize("line", [" " * LONG + "x", "~" * LONG + "`x", "> " * LONG + "x"], ids=len)
def test_a_long_run_is_no_fence(line):
    assert markdown.to_lines(line) == [line]


@pytest.mark.parametrize("text", [",chinwag", ",, chinwag"])
def test_a_name_after_commas_is_not_an_empty_question(text):
    line = Line(Place("net", "#c"), Person("alice"), text, Room("chinwag"))
    assert address(line, ["chinwag"], ["@"], lambda _: False).text == text


def test_a_long_word_is_no_hostmask():
    assert not prose.is_command("<word>", ["a" + "!" * LONG], lambda *_: False, qualified=False, private=False)


@pytest.mark.parametrize(("tool", "word"), [("clear_memories", "wipe "), ("cancel_all_pending_tasks", "scrap ")])
def test_a_cue_looks_only_so_far_ahead(tool, word):
    assert re.search(TOOL[tool].cue, word * 9 + "all my memories")
    assert not re.search(TOOL[tool].cue, word + "x" * 300 + " all my memories")


async def test_a_sleep_directive_that_never_closes_is_text(bench):
    bench.model.will_say(text := "[sleep" + " " * 9000 + "now")
    assert await bench.ask() == text


async def test_an_endless_answer_is_cut(bench):
    bench.model.will_say(text := " ".join(f"w{number}" for number in range(20_000)))
    assert await bench.ask() == text[:50_000] + " [cut]"


async def test_a_long_batch_or_a_broken_line_does_not_stop_the_bot(channel, model):
    start, me = f":{channel.stage.server.network.member((await channel.person('alice')).nick).mask}", ":chinwag!c@h"
    part = f"@batch=b;draft/multiline-concat {start} PRIVMSG {channel.name} :"
    lines = [f"{part}chinwag: channels ", *[part + "*" * 400] * 500, f"{part} x"]
    before = len(channel.stage.bot.output)
    await channel.inject(f"{me} NOTICE {channel.name}")
    await channel.inject(f"{start} BATCH +b draft/multiline {channel.name}", *lines, f"{start} BATCH -b")
    assert "too long" in channel.heard[-1] and not model.requests
    assert "IndexError" not in channel.stage.bot.output[before:]


@pytest.mark.parametrize("name", ["apiBase", "codexUrl", "imageUploadUrl"])
@pytest.mark.parametrize("rest", ["a]b", "[::1", "host:port", "host:99999"])
def test_a_malformed_address_is_refused_in_our_words(name, rest):
    with pytest.raises(ChinwagError, match=f"{name} must be an? .* address"):
        setting_named(f"plugins.LLM.{name}").parse(f"{'ws' if name == 'codexUrl' else 'http'}://{rest}")


def test_a_dump_in_another_encoding_is_named():
    with pytest.raises(ChinwagError, match="isn't UTF-8"):
        loading.parse('{"channel": "#café"}'.encode("cp1252"))


def test_a_value_that_is_cut_is_saved_as_it_is():
    setting = setting_named("plugins.LLM.runBy")
    assert setting.parse("x" * 59 + " y") == "x" * 59


@pytest.mark.parametrize("data", [b"\xa0: #", b"# Default value: 1\n###\nsupybot.a.\\:n\n"])
def test_a_damaged_registry_is_refused(tmp_path, data):
    (file := tmp_path / "bot.conf").write_bytes(data)
    with pytest.raises(ChinwagError, match="Can't read"):
        registry_file.changed(file)
