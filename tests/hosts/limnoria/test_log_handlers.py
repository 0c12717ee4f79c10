"""The log's handlers, in a process of their own, since importing Limnoria changes the process."""

import subprocess
import sys

import pytest

START = """
import logging, shutil, threading
from pathlib import Path
from chinwag.hosts.limnoria.config import loading
from chinwag.app.home import Home
home = Home(Path.cwd())
loading.load(home)
import supybot.log
from supybot import conf
from chinwag.core.logs import log
from chinwag.app.engine import environment_secrets
from chinwag.hosts.limnoria.patches.log_handlers import joined_log
joined = joined_log(environment_secrets())
joined.__enter__()
"""


@pytest.fixture
def run(tmp_path):
    def run(code):
        command = [sys.executable, "-c", START + code]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_line_is_in_the_file_at_once_and_a_failing_file_stops_no_other_handler(run, tmp_path):
    done = run("""
log.warning("first")
assert home.log.read_text().endswith("first\\n")
shutil.rmtree(home.log.parent)
log.warning("second")
try:
    raise ValueError("somebody's words")
except ValueError:
    log.exception("third")
""")
    failure = f"Can't write the log: [Errno 2] No such file or directory: '{tmp_path}/logs/messages.log'"
    assert done.stderr.splitlines() == [failure] * 2
    assert all(word in done.stdout for word in ("first", "second", "third"))


def test_two_threads_may_log_from_inside_two_handlers(run):
    """As happens when the collector runs a destructor there."""
    done = run("""
both_inside = threading.Barrier(2)

def log_from_inside(handler):
    with handler.lock:
        try:
            both_inside.wait(0.3)
        except threading.BrokenBarrierError:
            pass
        log.warning("from a destructor")

threads = [
    threading.Thread(target=log_from_inside, args=[handler], daemon=True)
    for handler in logging.getLogger("supybot").handlers
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
""")
    assert done.stdout.count("from a destructor") == 2


def test_the_log_is_rotated_by_default_and_not_when_that_is_turned_off(run, tmp_path):
    run("""
conf.supybot.log.stdout.setValue(False)
for number in range(7):
    supybot.log.info("x" * 10 * 2**20)
    log.warning("after %s", number)
conf.supybot.plugins.LLM.logMaxMegabytes.setValue(0)
supybot.log.info("x" * 10 * 2**20)
log.warning("last")
""")
    files = sorted((tmp_path / "logs").glob("messages.log*"))
    assert [file.name.removeprefix("messages.log") for file in files] == ["", ".1", ".2", ".3", ".4"]
    assert [file.read_text().partition("\n")[0][-1] for file in files] == list("65432")
    assert files[0].read_text().endswith("last\n")
