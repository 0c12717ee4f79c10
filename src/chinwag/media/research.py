"""Finds out how the real people, places and events in a request look."""

from chinwag.turn.call import Call


async def dossier(call: Call, request: str) -> str:
    """A note for a planner, as data. Empty if research is off, finds nothing or fails."""
    return ""
