"""Milder words for a prompt that a content filter refused."""

import re
from collections.abc import Sequence
from importlib.resources import files

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import fields, log
from chinwag.llm.messages import Message, Prompt
from chinwag.llm.workloads import CHAT, Workload
from chinwag.runtime.api.call import Call
from chinwag.text.checks import history_filters
from chinwag.text.reply.model_markup import for_people

INSTRUCTIONS = files(__package__).joinpath("reword.txt").read_text("utf-8").strip()
REWORDING = Workload("draw:rewrite", CHAT.chain)
# A rewording that grows by both of these has probably gained things that nobody asked for.
PADDED_RATIO, PADDED_CHARACTERS = 1.2, 40


async def milder(call: Call, refused: Sequence[str]) -> str:
    """Return a milder wording of a prompt, or "" if the model fails or has nothing new to offer.

    `refused` holds the wordings that were tried, the original first.
    """
    original, *others = refused
    request = original + "".join(f"\n\n(This rewording was refused too: {other})" for other in others)
    try:
        answer = await call.services.gateway.complete(
            Prompt(INSTRUCTIONS, (Message("user", request),)), call.purpose(REWORDING, "prompt_rewrite")
        )
    except ChinwagError as error:
        log.warning("A refused prompt was not reworded: %s", error)
        return ""
    text = re.sub(r"(?i)^(?:new |reworded )?prompt:", "", for_people(answer.text).strip()).strip(' \n"“”`')
    declined = text.strip(".").upper() == "NONE" or history_filters.safety_refusal(history_filters.CheckedReply(text))
    if declined or answer.cut or text.casefold() in map(str.casefold, refused):
        return ""
    if len(text) >= max(len(original) * PADDED_RATIO, len(original) + PADDED_CHARACTERS):
        log.warning("prompt_rewrite_fidelity %s", fields(orig_chars=len(original), new_chars=len(text)))
    return text
