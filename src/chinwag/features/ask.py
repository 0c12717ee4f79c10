from importlib.resources import files

from chinwag.core.setting import Scope
from chinwag.llm.workloads import CHAT
from chinwag.runtime.agent import turn
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.feature import Example, Feature, WrongArguments
from chinwag.runtime.api.profile import TurnProfile
from chinwag.runtime.api.routing import Routing
from chinwag.runtime.dispatch.rate_limits import ASK
from chinwag.runtime.jobs import retry

feature = Feature("Asking")
system_prompt = feature.setting(
    "assistantSystemPrompt",
    files(__package__).joinpath("ask.txt").read_text("utf-8").strip(),
    Scope.CHANNEL,
    "The bot's personality. It follows the fixed rules in the system message.",
)
ask_expiry = feature.setting(
    "askExpiry",
    60,
    Scope.GLOBAL,
    "Seconds for which a question that timed out is tried again in the background; 0 turns that off.",
)
PROFILE = TurnProfile("chat", CHAT, system_prompt)


# "ask me a riddle" is talk, and reaches the model whole.
@feature.command(
    "<question>",
    capability="llm.ask",
    bucket=ASK,
    talks=True,
    routing=Routing(takes_paste=True),
    spoken=r"(?:wh(?:at|o|y|en|ere|ich)|how|is|are|can|does)\b",
    smoke=Example("What is the capital of France?", "Paris", multiline=True),
)
async def ask(call: Call, question: str) -> str | None:
    """Asks the model. So does a private message, a line with the bot's nick in it, a reply to one
    of its lines, and a command that doesn't exist."""
    if not question:
        raise WrongArguments
    return await retry.if_timed_out(call, "ask", question, ask_expiry, turn.answer(call, PROFILE, question))


feature.takes_prose = lambda _settings, _place: ask
