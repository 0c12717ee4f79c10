"""Evaluates one expression in a child process: JSON on standard input, JSON on standard output.

The limits on the process are for whatever long work the operators and functions fail to refuse.
"""

import json
import resource
import sys

from simpleeval import SimpleEval

from .display import show
from .functions import CONSTANTS, FUNCTIONS
from .operators import COMPARISONS, OPERATORS
from .units import simplified
from .values import TOO_LARGE, Refusal, checked

CPU_SECONDS = 2
MEMORY_BYTES = 512 * 1024 * 1024


def answer(source: str) -> dict[str, str]:
    operators = {node: checked(function) for node, function in OPERATORS.items()} | COMPARISONS
    functions = {name: checked(function) for name, function in FUNCTIONS.items()}
    try:
        return {"value": show(simplified(SimpleEval(operators, functions, CONSTANTS).eval(source)))}
    except Refusal as refusal:
        return {"error": str(refusal)}
    except ZeroDivisionError:
        return {"error": "That divides by zero."}
    except OverflowError:
        return {"error": TOO_LARGE}
    except (RecursionError, SyntaxError, MemoryError):  # Python's parser raises each of these for depth.
        return {"error": "That is nested too deeply."}
    except (TypeError, AttributeError) as error:  # pint's errors are among these.
        if type(error).__name__ == "OffsetUnitCalculusError":
            return {"error": "Adding or scaling temperatures in °C or °F is ambiguous. Use kelvins or plain numbers."}
        return {"error": "Those units or values don't go together."}
    except ValueError:
        return {"error": "That has no answer among the real numbers."}


def main() -> None:
    # With no gap between the soft and hard limits, the process is killed rather than made to dump core.
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform != "darwin":  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # pint would load numpy, which is slow and reserves memory for each core.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
