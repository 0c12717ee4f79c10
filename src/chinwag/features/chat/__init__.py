"""The plugin Chat: a plain conversation with the model, on request or unasked."""

from chinwag.conversation.heard import Heard
from chinwag.features.chat.settings import feature
from chinwag.features.chat.smart import Smart
from chinwag.turn.call import Parts

__all__ = ["feature"]


@feature.listener
def overhear(parts: Parts, heard: Heard) -> None:
    parts.shared(Smart).hear(heard)
