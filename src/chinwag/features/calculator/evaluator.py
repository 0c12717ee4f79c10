"""Evaluates each expression in a child process of its own."""

import json
from pathlib import Path

from chinwag.features.calculator import arithmetic
from chinwag.infra.child_processes import ChildProcesses
from chinwag.runtime.api.call import Services

SCRIPT = Path(arithmetic.__file__).with_name("start.py")
MOST_AT_ONCE = 4
# The child limits its own CPU time. This is for the wait in line, and a machine too busy to run it.
DEADLINE = 15


class Evaluator(ChildProcesses):
    """Runs the calculator's child processes, a few at a time."""

    def __init__(self, _: Services) -> None:
        super().__init__(
            SCRIPT,
            MOST_AT_ONCE,
            if_late="The calculator is too busy. Try again in a moment.",
            if_stopped="The calculator stopped before it had an answer; the sum may be too much for it.",
        )

    async def evaluate(self, source: str) -> str:
        """Return, as text, the value of an expression that `notation.translate` wrote."""
        return (await self.run(json.dumps(source).encode(), seconds=DEADLINE))["value"]
