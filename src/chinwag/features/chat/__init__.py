"""The plugin Chat: a plain conversation with the model, on request or unasked."""

from chinwag.features.chat.settings import feature
from chinwag.features.chat.smart import Smart
from chinwag.runtime.api.call import Services
from chinwag.text.conversation.window import ThreadedLine

__all__ = ["feature"]


@feature.listener
def overhear(services: Services, heard: ThreadedLine) -> None:
    services.state(Smart).hear(heard)
