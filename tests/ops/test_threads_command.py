import json
import random
import re

import pytest
from click.testing import CliRunner

from chinwag.ops.cli import main

LOG = """\
[12:00] <ana> how do I get a red wine stain out of a carpet?
[12:00] <ben> does anyone know when the ferry to the island leaves?
=== cy has joined #home
[12:01] <cy> ana: cold water and salt, quickly
[12:01] <dee> ben: which day?
[12:01] <ana> cy: it has already dried
[12:02] <ben> dee: sunday
"""
COLOUR = re.compile(r"38;5;\d+")


@pytest.fixture
def threads(tmp_path):
    def threads(text, *options, **variables):
        (log := tmp_path / "home.log").write_text(text, encoding="utf-8")
        unset = dict.fromkeys(("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS"))
        return CliRunner().invoke(
            main, ["threads", str(log), *options], env=unset | {"TERM": "xterm-256color"} | variables
        )

    return threads


def rows(result):
    assert result.exit_code == 0
    return [json.loads(row) for row in result.stdout.splitlines()]


def busy(count):
    chance, nicks = random.Random(1), [f"user{number}" for number in range(30)]
    words = [f"{number}word" for number in range(80)]
    lines = []
    for number in range(count):
        lead = chance.choice(("", f"{chance.choice(nicks)}: "))
        lines.append(f"[12:{number // 10:02}] <{chance.choice(nicks)}> {lead}{' '.join(chance.sample(words, 4))}\n")
    return lines


def test_json_gives_each_lines_parent_and_context_counting_from_one(threads):
    found = rows(threads(LOG, "--json", "--from", "3", "--context", "2"))
    assert [(row["line"], row["parent"]) for row in found] == [(3, 3), (4, 1), (5, 2), (6, 4), (7, 5)]
    assert [found[index]["context"] for index in (0, 3, 4)] == [[], [1, 4], [2, 5]]


def test_neither_later_lines_nor_from_change_a_row(threads):
    lines = busy(450)
    whole = rows(threads("".join(lines), "--json"))
    assert rows(threads("".join(lines[:260]), "--json")) == whole[:260]
    assert rows(threads("".join(lines), "--json", "--from", "401")) == whole[400:]


def test_a_pipe_gets_lanes_and_no_colour(threads):
    assert threads(LOG).stdout.splitlines() == [
        "   1       12:00 ┌                  <ana> how do I get a red wine stain out of a carpet?",
        "   2       12:00 │┌                 <ben> does anyone know when the ferry to the island leaves?",
        "   4 ↳1    12:01 ├│                  <cy> ana: cold water and salt, quickly",
        "   5 ↳2    12:01 │├                 <dee> ben: which day?",
        "   6 ↳4    12:01 └│                 <ana> cy: it has already dried",
        "   7 ↳5    12:02  └                 <ben> dee: sunday",
    ]


def test_a_terminal_gets_a_colour_for_each_conversation_unless_it_declines(threads):
    drawn = threads(LOG, FORCE_COLOR="1", COLUMNS="120").stdout.splitlines()
    first, second, *rest = [COLOUR.findall(line)[-1] for line in drawn]
    assert first != second
    assert rest == [first, second, first, second]
    assert not COLOUR.search(threads(LOG, FORCE_COLOR="1", NO_COLOR="1").stdout)


def test_more_conversations_than_lanes_are_all_drawn(threads):
    assert len(threads("".join(busy(300))).stdout.splitlines()) == 300


def test_a_logs_text_is_never_an_escape_or_markup(threads):
    text = "[12:00] <[red]\x1b[2Jeve> [bold]hi[/nothing] :smile: \x1b]0;title\x07 \x9b2J \u202eback\rover \x0304red\n"
    drawn = threads(text, FORCE_COLOR="1", COLUMNS="200").stdout
    shown = re.sub(r"\x1b\[[\d;]*m", "", drawn).removesuffix("\n")
    assert shown.isprintable()
    assert "<[red]eve> [bold]hi[/nothing] :smile:" in shown


def test_a_start_past_the_end_is_explained(threads):
    result = threads(LOG, "--json", "--from", "99")
    assert rows(result) == []
    assert "ends at line 7" in result.stderr


def test_a_file_that_is_no_log_is_an_error(threads):
    result = threads("shopping list\n")
    assert result.exit_code == 1
    assert "home.log" in result.stderr
