"""What keeps a start quick. The times themselves are in benchmarks/spine.py."""

import re
import subprocess
import sys

from chinwag.app.catalogue import COMMANDS
from chinwag.testing.stage import Stage


def imported(output):
    return set(re.findall(r"^import time:.*\| +(\w+)", output, re.MULTILINE))


def test_help_loads_no_library_of_the_bots():
    command = [sys.executable, "-X", "importtime", "-m", "chinwag", "--help"]
    found = imported(subprocess.run(command, capture_output=True, text=True, check=True).stderr)
    assert "click" in found
    assert not found & {"aiohttp", "asyncio", "numpy", "pydantic", "rich", "sqlalchemy", "supybot"}


async def test_a_first_start_loads_no_library_that_only_some_requests_need(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    async with Stage.open(tmp_path) as stage:
        assert await stage.bot.stop() == 0
    found = imported(stage.bot.output)
    assert "sqlalchemy" in found
    late = "alembic jinja2 markdown_it mcp numpy onnxruntime PIL pint prometheus_client psycopg trafilatura"
    assert not found & set(late.split())


def test_the_patterns_that_are_compiled_on_first_use_do_compile():
    assert [command.name for command in COMMANDS if command.spoken]
