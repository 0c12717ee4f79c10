"""Lets a command that timed out be run again in the background. `features/retries.py` does the running."""

from collections.abc import Awaitable

from chinwag.core.setting import Setting
from chinwag.core.text import duration
from chinwag.infra.store.jobs import Owner
from chinwag.llm.failures import Failure, ModelError
from chinwag.runtime.api.call import Call
from chinwag.runtime.jobs.queue import RETRY

# The op of a retry's calls to models.
OP = "pending_retry"
FIRST_WAIT = 30


async def if_timed_out(
    call: Call, command: str, arguments: str, expiry: Setting[int], attempt: Awaitable[str | None]
) -> str | None:
    """Return the result of `attempt`. If its model times out, store a retry, and say so in the error."""
    try:
        return await attempt
    except ModelError as error:
        line, services, seconds = call.line, call.services, call.get(expiry)
        wanted = not (call.unasked or line.maybe_aside or call.retry) and services.context.may_keep(line)
        if error.kind is Failure.TIMEOUT and wanted and seconds > 0 and services.host.messenger:
            now, redact = services.clock.now(), services.outbox.redact
            payload = {
                "command": command,
                "arguments": redact(arguments),
                "replies_to": line.replies_to,
                "expires": now + seconds,
                "wait": FIRST_WAIT,
            }
            await services.jobs.add(RETRY, Owner.of(line), now + min(FIRST_WAIT, seconds / 2), payload)
            cause = str(error).partition(". ")[0]
            error.args = (f"{cause}. I'll keep trying for {duration(seconds)}, and answer here.",)
        raise
