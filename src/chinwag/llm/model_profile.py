"""The record of what a model can do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelProfile:
    """What a model can do. The defaults describe a hosted model that takes everything.

    A provider has the profile that is known in advance, and `Gateway.profile` adds what a server has refused.
    """

    tools: bool = True
    # It can be made to call one given tool.
    forced_tool: bool = True
    temperature: bool = True
    images: bool = True
    system_role: bool = True
    # It takes its own reasoning back with the results of its calls.
    replayed_reasoning: bool = True
    # Its server keeps a turn open between calls. `Step.native` then stands for that turn, and is no reasoning.
    keeps_turn_open: bool = False
    # It picks one tool in a request of its own, under a JSON schema, and answers in another.
    separate_tool_choice: bool = False
    # It is slow and easily confused, so it gets short prompts and simple jobs.
    small: bool = False
    # Its server reads a template's tokens, such as `<|im_start|>`, in anyone's text as the real thing.
    reads_control_tokens: bool = False
    # The most tokens that it is ever asked to write.
    max_tokens: int | None = None


# A processor writes some ten tokens a second, and a small model that rambles does not improve.
EMBEDDED_MAX_TOKENS = 300
EMBEDDED = ModelProfile(
    tools=False,
    images=False,
    separate_tool_choice=True,
    small=True,
    reads_control_tokens=True,
    max_tokens=EMBEDDED_MAX_TOKENS,
)
