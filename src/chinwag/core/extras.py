"""How to add an optional part to this very installation."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec


def install_command(extra: str) -> str:
    """Return the shell command that installs an extra's packages into this environment.

    It holds a path on this machine, so it is for the terminal and the log, not for IRC.
    """
    # The extra's own packages, since pip might look for `chinwag[extra]` in an index, where the name isn't ours.
    marked = (requirement.partition(";") for requirement in requires("chinwag") or ())
    packages = [package.strip() for package, _, marker in marked if f"extra == '{extra}'" in marker]
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", *packages])
    # uv makes environments without pip.
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
