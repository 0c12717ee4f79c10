"""The git checkout that the bot runs from. Everything here blocks.

New code is tried in a copy, since the running bot imports some modules only on first use.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from chinwag.core.errors import SetupError
from chinwag.core.text import one_line

LOCK, PROJECT = "requirements.lock", "pyproject.toml"
STEP_SECONDS = 600
# The old code checks the new, so this names no module: the new project's entry points say what to import.
_CHECK = """
import importlib.metadata, pathlib, py_compile, sys
sys.path.insert(0, sys.argv[1])
for file in pathlib.Path(sys.argv[1]).rglob("*.py"):
    py_compile.compile(file, doraise=True)
import chinwag
if not chinwag.__file__.startswith(sys.argv[1]):
    sys.exit("the package chinwag is missing")
for entry_point in importlib.metadata.distribution("chinwag").entry_points:
    entry_point.load()
"""
# A bot with a home, a server and a model of its own must load its plugins, join and answer.
_TRIAL = "smoke", "--local", "--no-secrets", "--strict", "--command=calc 1+1"


class Checkout:
    """Updates the bot's own checkout, and goes back to the old commit if a step fails."""

    def __init__(self, source: Path) -> None:
        """`source` is the package's folder. An environment that merely lies inside some repository doesn't count."""
        self._root = source.parents[1]
        if source.parent.name != "src" or not (self._root / ".git").exists():
            raise SetupError("This bot doesn't run from a git checkout, so it can't update itself.")

    def update(self, branch: str) -> str:
        """Fast-forward to origin's branch, and return the new commit's short id, or "" if there is none.

        If a step fails, it raises `SetupError` and leaves the old code in place.
        """
        if (current := self._git("branch", "--show-current")) != branch:
            raise SetupError(f"The checkout is on {current or 'no branch'}, and git_branch is {branch}.")
        if self._git("status", "--porcelain", "--untracked-files=no"):
            raise SetupError("The checkout has uncommitted changes.")
        self._git("fetch", "--quiet", "origin", f"refs/heads/{branch}")
        old, new = self._git("rev-parse", "HEAD", "FETCH_HEAD").split()
        if not self._git("rev-list", "--max-count=1", f"{old}..{new}"):
            return ""
        if self._git("rev-list", "--max-count=1", f"{new}..{old}"):
            raise SetupError(f"origin's {branch} is not a fast-forward of the checkout.")
        changed = self._git("diff", "--name-only", old, new, "--", LOCK, PROJECT).split()
        try:
            self._try(new, changed)
            self._git("merge", "--quiet", "--ff-only", new)
            self._install_project(changed)
        except SetupError as error:
            try:
                self._git("reset", "--quiet", "--keep", old)
                self._install_requirements(self._root, changed)
            except SetupError as second:
                raise SetupError(f"{error} Going back to {old[:7]} failed too, so mend it by hand: {second}") from None
            raise SetupError(f"{error} Rolled back to {old[:7]}.") from None
        return new[:7]

    def _try(self, commit: str, changed: list[str]) -> None:
        with TemporaryDirectory(prefix="chinwag-update-") as folder:
            copy = Path(folder, "copy")
            self._git("clone", "--quiet", "--no-checkout", ".", str(copy))
            # A clone of a shallow repository has only what its branches reach.
            _run("git fetch", copy, "git", "fetch", "--quiet", "--update-shallow", "origin", commit)
            _run("git checkout", copy, "git", "checkout", "--quiet", "--detach", commit)
            _declare_entry_points(copy)
            self._install_requirements(copy, changed)
            # Importing Limnoria makes folders in the working directory.
            python, source = (sys.executable, "-P"), str(copy / "src")
            _run("Importing the new code", Path(folder), *python, "-c", _CHECK, source)
            path = os.pathsep.join(filter(None, [source, os.environ.get("PYTHONPATH")]))
            _run("Starting the new code", Path(folder), *python, "-m", "chinwag", *_TRIAL, PYTHONPATH=path)

    def _install_requirements(self, root: Path, changed: list[str]) -> None:
        if LOCK in changed and (root / LOCK).exists():
            _pip(root, "--requirement", LOCK)

    def _install_project(self, changed: list[str]) -> None:
        if PROJECT in changed:
            _pip(self._root, "--no-deps", "--editable", ".")

    def _git(self, *arguments: str) -> str:
        return _run(f"git {arguments[0]}", self._root, "git", *arguments)


def _declare_entry_points(copy: Path) -> None:
    """Write the copy's entry points beside its source, where they hide those of the installed package.

    Limnoria finds our plugins through them, and the installed ones may name modules that the new code has moved.
    """
    try:
        project = tomllib.loads((copy / PROJECT).read_text("utf-8"))["project"]
        groups = {"console_scripts": project.get("scripts", {}), **project.get("entry-points", {})}
        lines = []
        for group, entries in groups.items():
            lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
        metadata = copy / "src" / "chinwag.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: chinwag\nVersion: {project.get('version', 0)}\n", "utf-8")
        (metadata / "entry_points.txt").write_text("\n".join(lines), "utf-8")
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise SetupError(f"Reading the new {PROJECT} failed: {one_line(str(error), 200)}.") from None


def _pip(folder: Path, *arguments: str) -> None:
    options = "--quiet", "--no-input", "--disable-pip-version-check"
    _run("pip install", folder, sys.executable, "-m", "pip", "install", *options, *arguments)


def _run(step: str, folder: Path, *command: str, **variables: str) -> str:
    elsewhere = "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"
    environment = {name: value for name, value in os.environ.items() if name not in elsewhere}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=STEP_SECONDS,
            start_new_session=True,  # With no terminal, nothing can wait for a password.
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"{step} took over {STEP_SECONDS} seconds.") from None
    except OSError as error:
        raise SetupError(f"{step} could not start: {error}.") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"status {done.returncode}"]
        verdicts = [line for line in lines if line.startswith(("fatal:", "error:"))]
        verdicts += [line.removeprefix("!! ") for line in done.stdout.splitlines() if line.startswith("!! ")][-1:]
        cause = (verdicts or lines[-1:])[0].removeprefix("Error: ")
        raise SetupError(f"{step} failed: {one_line(cause, 2000).rstrip('.')}.")
    return done.stdout.strip()
