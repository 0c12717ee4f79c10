import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from chinwag.ops.cli import main
from chinwag.testing.stage import environment

LOG = """\
2026-01-05T10:00:01  <bob> morning all
2026-01-05T10:00:10  <alice> how do I undo a git commit?
2026-01-05T10:00:12  <bob> alice: git reset
2026-01-05T10:05:00  <carol> where does apt keep its [cache]?
2026-01-05T10:20:00  <dave> chinwag: what is a monad?
2026-01-05T10:20:20  <dave> simpler please
2026-01-05T10:30:00  <erin> @weather Oslo
2026-01-05T10:40:00  <erin> is zfs any good on laptops?
2026-01-05T10:40:05  <bob> erin: yes
"""
SMART = ("plugins.Chat.passive_mode=smart", "plugins.LLM.privacyOptInOnly=False", "plugins.Chat.passive_probability=1")


@pytest.fixture
def rehearse(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    def run(*options, log=LOG, settings=()):
        (tmp_path / "chan.log").write_text(log)
        given = [str(tmp_path / "chan.log"), "--home", str(tmp_path / "home"), *(f"--set={s}" for s in settings)]
        return CliRunner().invoke(main, ["rehearse", *given, *options])

    return run


def parsed(result):
    *cues, last = map(json.loads, result.stdout.splitlines())
    return cues, last["totals"]


def test_by_default_it_speaks_only_when_spoken_to(rehearse, tmp_path):
    cues, totals = parsed(rehearse("--json"))
    assert [(cue["line"], cue["why"]) for cue in cues] == [(5, "addressed"), (7, "command weather")]
    assert (totals["replies"], totals["cost"], totals["held"]) == (2, 0, {"not addressed to the bot": 7})
    assert not (tmp_path / "home").exists()


def test_follow_ups_that_are_set_are_rehearsed(rehearse):
    cues, _ = parsed(rehearse("--json", settings=["plugins.LLM.max_followups=2"]))
    assert [(cue["line"], cue["why"]) for cue in cues] == [(5, "addressed"), (6, "follow-up"), (7, "command weather")]


def test_smart_mode_is_costed_with_the_replies_that_came_too_late(rehearse):
    prices = ("plugins.Chat.model=small", "plugins.LLM.modelPrices=small=1000/2000")
    cues, totals = parsed(rehearse("--json", settings=SMART + prices))
    unasked = [cue for cue in cues if cue["unasked"]]
    assert [(cue["line"], cue["spoke"], cue["held"]) for cue in unasked] == [
        (4, True, None),
        (8, False, "somebody else answered"),
    ]
    assert totals["cost"] == pytest.approx(sum(c["prompt_tokens"] + 2 * c["completion_tokens"] for c in unasked) / 1000)
    assert totals["held"]["somebody else answered"] == 2
    assert totals["replies"] + sum(totals["held"].values()) == totals["lines"] == 9


def test_tokens_are_those_of_the_real_prompt(rehearse):
    short, long = (
        parsed(rehearse("--json", settings=(*SMART, f"plugins.Chat.system_prompt={'word' * n}")))[0][0]
        for n in (1, 101)
    )
    assert long["prompt_tokens"] - short["prompt_tokens"] == 100


def test_the_report_for_people(rehearse):
    output = rehearse("--model", "unlisted", settings=SMART).output
    assert "line 4  2026-01-05 10:05  unanswered question" in output
    assert "<carol> where does apt keep its [cache]?" in output
    assert "price unknown" in output
    assert "It would have spoken 4 times in 9 lines over 40 minutes" in output
    assert "smart behaved as mention" in rehearse(settings=SMART[:1]).output


def test_a_seed_gives_the_same_rolls(rehearse):
    log = "".join(f"[{hour:02}:00] <u{hour}> how do I mount disk {hour}?\n" for hour in range(24))
    first, again, other = (rehearse("--json", "--seed", seed, log=log, settings=SMART[:2]).stdout for seed in "112")
    assert first == again != other


def test_rate_limits_hold(rehearse):
    log = "".join(f"2026-01-05T10:00:0{n}  <dave> chinwag: question {n}?\n" for n in range(1, 5))
    cues, totals = parsed(rehearse("--json", log=log, settings=["plugins.LLM.askUnregRateLimitCount=2"]))
    assert ["Rate limit" in (cue["says"] or "") for cue in cues] == [False, False, True]
    assert totals["held"] == {"over a rate limit": 1}


def test_the_homes_nick_and_channel_values_apply_and_nothing_is_written(tmp_path):
    saved = [
        "nick: Bob",
        "networks.net.channels: #a.b",
        r"plugins.Chat.passive_mode.\:net.#a\.b: smart",
        "plugins.Chat.passive_mode.#other: off",
        "plugins.Chat.passive_probability: 1",
        r"plugins.LLM.privacyOptInOnly.#a\.b: False",
    ]
    (tmp_path / "chinwag.conf").write_text("".join(f"supybot.{line}\n" for line in saved))
    (tmp_path / "chan.log").write_text(LOG)
    command = [sys.executable, "-m", "chinwag", "rehearse", "chan.log", "--home", ".", "--json"]
    cues, totals = parsed(subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, check=True))
    assert [cue["line"] for cue in cues if cue["unasked"]] == [2, 8]
    assert totals["held"]["in the cooldown (passive_cooldown)"] == 1
    assert totals["held"]["said by the bot's own nick"] == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chan.log", "chinwag.conf"]


def test_faults_are_named(rehearse):
    for result, status, words in (
        (rehearse(log="\n"), 1, "Nobody says anything"),
        (rehearse(settings=["plugins.Chat.nonsense=1"]), 2, "no setting plugins.Chat.nonsense"),
        (rehearse(settings=["plugins.Chat.passive_probability=2"]), 2, "from 0 to 1"),
        (rehearse("--channel", "python"), 2, "--channel"),
    ):
        assert (result.exit_code, words in result.output) == (status, True), result.output
