"""Options that several commands take. `--home` and `--set` may come before or after the command's name."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from platformdirs import user_data_path

from chinwag.app.home import Home

F = TypeVar("F", bound=Callable[..., Any])


def _keep_home(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder:
        context.meta["home"] = folder


def _keep_settings(context: click.Context, _: click.Parameter, pairs: tuple[str, ...]) -> None:
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter("expected NAME=VALUE, such as plugins.LLM.contextMaxMessages=30")
        context.meta.setdefault("settings", []).append((name.strip(), value))


def _setting_option(flag: str, name: str, metavar: str, help: str) -> Callable[[F], F]:
    def keep(context: click.Context, _: click.Parameter, value: str | None) -> None:
        if value is not None:
            context.meta.setdefault("settings", []).append((f"plugins.LLM.{name}", value))
            context.meta[name] = value

    return click.option(flag, metavar=metavar, help=help, callback=keep, expose_value=False)


home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for configuration, data and logs. Also CHINWAG_HOME.",
    callback=_keep_home,
    expose_value=False,
)
set_option = click.option(
    "--set",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting, such as plugins.LLM.contextMaxMessages=30. May repeat.",
    callback=_keep_settings,
    expose_value=False,
)


def homeless(command: F) -> F:
    """For a command that reads no home: a script may still give every command the same `--home` and `--set`."""
    for flag in ("--home", "--set"):
        command = click.option(flag, multiple=True, hidden=True, expose_value=False)(command)
    return command


def bot_options(command: F) -> F:
    model = _setting_option("--model", "assistantModel", "M", "provider/model. The default is the embedded model.")
    api_base = _setting_option("--api-base", "apiBase", "URL", "A Chat Completions server for openai/ models.")
    for option in (set_option, home_option, api_base, model):
        command = option(command)
    return command


def chosen_home() -> Home:
    folder = click.get_current_context().meta.get("home") or os.environ.get("CHINWAG_HOME")
    return Home(Path(folder or user_data_path("chinwag")).expanduser().absolute())


def chosen_settings() -> tuple[tuple[str, str], ...]:
    return tuple(click.get_current_context().meta.get("settings", ()))
