import json

import pytest
from click.testing import CliRunner

from chinwag.ops.cli import main


def time(*args, lines=None):
    return CliRunner().invoke(main, ["time", "--now", "2026-10-23T12:00", "--tz", "berlin", *args], input=lines)


def test_each_line_gets_one_json_answer():
    result = time("--json", lines=b"daily at 9am pills\r\n\n3/4 \xff\nin 5 min tea")
    daily, empty, ambiguous, tea = map(json.loads, result.stdout.splitlines())
    assert daily["at"] == ["2026-10-24T09:00:00+02:00", "2026-10-25T09:00:00+01:00", "2026-10-26T09:00:00+01:00"]
    assert list(empty) == list(ambiguous) == ["error"]
    assert tea == {"at": ["2026-10-23T12:05:00+02:00"], "text": "tea"}
    assert result.exit_code == 0


@pytest.mark.parametrize(
    "lines", [b"in 5 min a\rin 6 min b\r", b"\xef\xbb\xbfin 5 min a\r\n \n\x1b[1min 6 min b\x1b[0m\0\n\n"]
)
def test_input_may_be_saved_in_other_ways(lines):
    result = time(lines=lines)
    assert (result.exit_code, result.output) == (0, time(lines=b"in 5 min a\nin 6 min b").output)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_input_in_another_encoding_is_named(encoding):
    assert "Line 1 of the input is not UTF-8" in time(lines="in 5 min café".encode(encoding)).stderr


def test_a_phrase_is_shown_in_words():
    assert time("tomorrow 9", "call mum").stdout == "at       Sat 24 Oct 09:00 CEST\ntext     call mum\n"


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [(["3/4"], 1, "ambiguous"), (["--tz", "Narnia", "noon"], 2, "Narnia"), (["--now", "soon", "noon"], 2, "soon")],
)
def test_a_failure_names_its_cause(args, code, cause):
    result = time(*args)
    assert (result.exit_code, result.stdout) == (code, "")
    assert cause in result.stderr
