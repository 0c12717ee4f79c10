"""From a prompt to a picture."""

from dataclasses import dataclass
from typing import Literal

from chinwag.core.errors import ChinwagError
from chinwag.turn.call import Call

Aspect = Literal["square", "portrait", "landscape"]


@dataclass(frozen=True)
class Painting:
    jpeg: bytes
    # The first wording was refused.
    reworded: bool = False


def require(call: Call) -> None:
    """Raises a `ChinwagError` that names the setting or key, if no picture can be made here."""


async def paint(
    call: Call, prompt: str, aspect: Aspect = "square", *, reword: bool = True, seconds: float | None = None
) -> Painting:
    """Raises `ChinwagError`. `seconds` takes the place of `drawTimeout`."""
    raise ChinwagError("I can't draw yet.")


async def edit(call: Call, model: str, jpeg: bytes, prompt: str) -> Painting:
    """Has that model change a picture. Raises `ChinwagError`."""
    raise ChinwagError("I can't draw yet.")
