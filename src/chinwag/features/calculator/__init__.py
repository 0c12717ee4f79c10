from chinwag.conversation.claims import Deed
from chinwag.core.errors import ChinwagError
from chinwag.turn.call import Call
from chinwag.turn.feature import Feature

feature = Feature("Calculator")


@feature.tool(
    deeds=Deed(0),
    examples=(
        ("what is 17 times 243?", {"expression": "17 * 243"}),
        ("how many km is 5 miles?", {"expression": "5 miles in km"}),
    ),
)
async def calculator(call: Call, expression: str) -> str:
    """Does arithmetic and converts units."""
    raise ChinwagError("The calculator is not ready.")
