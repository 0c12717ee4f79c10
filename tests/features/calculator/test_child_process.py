import json
import subprocess
import sys

from chinwag.features.calculator.evaluator import SCRIPT


def test_the_child_process_imports_nothing_of_the_bot():
    command = [sys.executable, "-P", "-X", "importtime", SCRIPT]
    child = subprocess.run(command, input='"6 * 7"', capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in child.stderr.splitlines()}
    assert json.loads(child.stdout) == {"value": "42"}
    assert "simpleeval" in imported
    assert not imported & {"chinwag", "aiohttp", "sqlalchemy", "pint"}
