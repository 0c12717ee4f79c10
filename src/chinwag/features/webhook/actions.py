"""What the bot does on an authorised event, whether a request or a plugin posted it."""

from chinwag.core.errors import SetupError
from chinwag.core.logs import log
from chinwag.events import Event
from chinwag.features.webhook.announcer import Announcer
from chinwag.features.webhook.refusal import Refusal
from chinwag.features.webhook.settings import feature
from chinwag.features.webhook.updater import Updater
from chinwag.runtime.api.call import Services

ACTIONS = ANNOUNCE, RELOAD, UPDATE = "announce", "reload", "update"


class Actions:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def run(self, event: Event) -> tuple[int, str]:
        """An HTTP status, and what came of it. Raises `Refusal`."""
        name = event.name.lower()
        try:
            if name == ANNOUNCE:
                return await self._services.state(Announcer).announce(event)
            return self._services.state(Updater).ask(event) if name == UPDATE else await self._reload()
        except Refusal as refusal:
            log.warning("%s did nothing: %s", name, str(refusal))
            raise

    async def hear(self, event: Event) -> None:
        # A request runs its action itself, to answer with the outcome.
        if event.authorized and not hasattr(event, "_by_request") and self._services.host.loaded(feature.plugin):
            try:
                await self.run(event)
            except Refusal:
                return

    async def _reload(self) -> tuple[int, str]:
        if not (control := self._services.host.control):
            raise Refusal(409, "There is no configuration to reload here.")
        try:
            outcome = await control.reload()
        except SetupError as error:
            raise Refusal(422, f"{error} Nothing was changed.") from None
        log.info("reload: %s", outcome)
        return 200, outcome
