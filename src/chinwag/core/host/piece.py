"""The unit in which replies are sent."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Piece:
    """The text of one IRC message, ready to be sent."""

    text: str
    # It goes on where the last piece was cut, rather than starting a line.
    continues: bool = False
    # A model wrote it, so other lines overtake it in the send queue, and `ai off` withdraws it.
    by_model: bool = field(default=False, compare=False)
