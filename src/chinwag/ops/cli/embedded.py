import click

from chinwag.core.errors import ChinwagError
from chinwag.core.setting import Settings
from chinwag.hosts.limnoria.launch.options import WrongOption


def prepare_model(settings: Settings) -> None:
    """Fetches the embedded model now, where its progress can be seen, if chat will need it."""
    import asyncio

    from chinwag.llm.local import runtime, weights
    from chinwag.llm.providers import LOCAL
    from chinwag.llm.workloads import CHAT, assistant_model

    if click.get_current_context().meta.get("apiBase") and not settings.get(assistant_model):
        raise WrongOption("--api-base needs --model: the name by which that server knows its model.")
    model = CHAT.model(settings, None)
    if model.provider is not LOCAL:
        return
    if advice := runtime.how_to_install():
        raise ChinwagError(advice)
    if not weights.on_disk(model.name):
        click.echo(f"Fetching the embedded model {model.name}. This happens once.", err=True)
        asyncio.run(runtime.fetch(model.name))
