from typing import Annotated

from chinwag.conversation.claims import Deed
from chinwag.core.errors import ChinwagError
from chinwag.turn.call import Call
from chinwag.turn.feature import Feature

feature = Feature("Weather")


@feature.tool(
    examples=(
        ("will it rain in Oslo tomorrow?", {"place": "Oslo"}),
        ("how cold is it outside?", {"place": ""}),
    ),
)
async def weather(call: Call, place: Annotated[str, "Empty for the asker's saved place"] = "") -> str:
    """Gets the current weather and forecast for a place."""
    raise ChinwagError("The weather is not ready.")


@feature.tool(
    deeds=Deed.SAVE | Deed.DELETE,
    examples=(
        ("set my location to Leeds", {"place": "Leeds"}),
        ("forget my location", {"place": "clear"}),
    ),
)
async def save_place(call: Call, place: Annotated[str, 'A town, or "clear"']) -> str:
    """Saves or clears the asker's own location, when asked to."""
    raise ChinwagError("The weather is not ready.")
