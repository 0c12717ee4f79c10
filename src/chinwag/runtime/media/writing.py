"""One call to a model for the text of a page, which is far longer than a line of chat."""

from dataclasses import replace

from chinwag.llm.messages import Completion, Prompt
from chinwag.llm.workloads import Workload
from chinwag.runtime.api.call import Call
from chinwag.runtime.jobs import retry

# The embedded model's usual cap suits a line of chat. It writes this many well within `localTimeout`.
EMBEDDED_TOKENS = 900


async def write(call: Call, workload: Workload, op: str, prompt: Prompt) -> Completion:
    """Ask the workload's model for a long text. Secrets are redacted from the prompt and from the answer."""
    redact = call.services.outbox.redact
    extra = {"max_tokens": EMBEDDED_TOKENS} if call.has_small_model(workload) else {}
    prompt = replace(prompt.redacted(redact), extra=extra)
    completion = await call.services.gateway.complete(prompt, call.purpose(workload, retry.OP if call.retry else op))
    return replace(completion, text=redact(completion.text))
