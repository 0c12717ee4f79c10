import logging
import queue
import shutil
from logging.handlers import QueueHandler, WatchedFileHandler

import pytest

from chinwag.host import log_writer


@pytest.fixture
def written(monkeypatch):
    lines = queue.SimpleQueue()
    monkeypatch.setattr(logging.getLogger("supybot"), "handlers", [QueueHandler(lines)])
    return lines


@pytest.fixture
def log():
    logger = logging.Logger("ours")
    logger.addHandler(writer := log_writer.LogWriter())
    yield logger
    writer.close()


def so_far(written):
    return [written.get().getMessage() for _ in range(written.qsize())]


def test_lines_are_written_by_themselves_as_they_were_when_logged(log, written):
    for number in range(3):
        log.warning("%s", numbers := [number])
        numbers.clear()
        assert written.get(timeout=30).getMessage() == f"[{number}]"


def test_a_file_that_fails_stops_neither_other_handlers_nor_later_lines(log, written, tmp_path, capsys):
    (folder := tmp_path / "logs").mkdir()
    logging.getLogger("supybot").handlers.insert(0, WatchedFileHandler(folder / "messages.log"))
    shutil.rmtree(folder)
    for text in ("first", "second"):
        log.warning(text)
        assert written.get(timeout=30).getMessage() == text
    try:
        raise ValueError("somebody's words")
    except ValueError:
        log.exception("third")
    failure = f"Can't write the log: [Errno 2] No such file or directory: '{folder}/messages.log'"
    assert capsys.readouterr().err.splitlines() == [failure] * 3


def test_an_error_limnorias_lines_and_a_stop_do_not_wait_and_keep_the_order(log, written, monkeypatch):
    monkeypatch.setattr(log_writer, "LINGER", 3600)
    log.warning("first")
    assert so_far(written) == []
    log.error("second")
    assert so_far(written) == ["first", "second"]
    (limnorias := logging.getLogger("supybot")).handlers[0].addFilter(log.handlers[0].keep_order)
    log.warning("ours")
    limnorias.error("theirs")
    assert so_far(written) == ["ours", "theirs"]
    log.warning("last")
    log.handlers[0].close()
    assert so_far(written) == ["last"]
