"""A setting that is declared, but that the bot's code never refers to, can have no effect."""

import ast
import dataclasses
import sys
from pathlib import Path

import chinwag
from chinwag.app.catalogue import SETTINGS
from chinwag.core.setting import Section, Setting

SOURCE = Path(chinwag.__file__).parent
# These copy, check or describe settings, which is no effect on the running bot.
BYSTANDERS = {"catalogue.py", "cli", "doctor", "importers", "rehearsal", "smoke", "testing"}


def dotted(node):
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(value, name) if start := dotted(value):
            return f"{start}.{name}"


def loads(node, hidden=frozenset()):
    """The names such as `settings.expiry` that it reads, less those that start with a function's own variable."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        inner = list(ast.walk(node))
        hidden |= {one.arg for one in inner if isinstance(one, ast.arg)}
        hidden |= {one.id for one in inner if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
    if (name := dotted(node)) and isinstance(node.ctx, ast.Load) and name.partition(".")[0] not in hidden:
        yield name
    for child in ast.iter_child_nodes(node):
        yield from loads(child, hidden)


def read_by(file):
    """The objects of imported modules that a file refers to."""
    tree, module = ast.parse(file.read_text()), ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts)
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    for name in set(loads(tree)):
        first, dot, rest = name.partition(".")
        full = imported.get(first, f"{module.removesuffix('.__init__')}.{first}") + dot + rest
        owner, _, attribute = full.rpartition(".")
        if owner.startswith("chinwag.") and owner in sys.modules:
            yield vars(sys.modules[owner]).get(attribute)


def settings_in(value):
    """Also those of a workload, a provider or a rate bucket. A section has all of a feature's, so it doesn't count."""
    if isinstance(value, Setting):
        return [value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type | Section):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif isinstance(value, dict):
        value = list(value.values())
    return [setting for part in value for setting in settings_in(part)] if isinstance(value, list | tuple) else []


def test_the_bots_code_reads_every_setting():
    files = [file for file in SOURCE.rglob("*.py") if file.relative_to(SOURCE).parts[0] not in BYSTANDERS]
    # The catalogue lists everything, so what is read through it proves nothing.
    values = [value for file in files for value in read_by(file) if value is not SETTINGS]
    read = {id(setting) for value in values for setting in settings_in(value)}
    assert [setting.name for setting in SETTINGS if id(setting) not in read] == []
