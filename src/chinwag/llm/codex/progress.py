"""What the server has said of one turn so far. No I/O."""

from dataclasses import astuple, dataclass, field
from operator import add, sub

from chinwag.llm.adapters.base import count
from chinwag.llm.codex import confinement, errors
from chinwag.llm.codex.connection import TOOL_CALL
from chinwag.llm.failures import Failure, Fault
from chinwag.llm.messages import Json, Tokens


@dataclass
class Progress:
    """The state of one turn, built up from the server's messages."""

    turn_id: str = ""
    # The server's requests to run our tools, until they are taken.
    calls: list[Json] = field(default_factory=list)
    # The model has written a call and not yet ended that response, so more calls may follow.
    writing: bool = False
    # The turn, once it is over.
    ended: Json | None = None
    _said: list[Json] = field(default_factory=list)
    _used: Tokens = field(default_factory=Tokens)
    _booked: Tokens = field(default_factory=Tokens)

    def hear(self, message: Json) -> None:
        """Take in one message. Raises `Fault` if the thread must not be used."""
        method, params = message["method"], message.get("params") or {}
        if method == TOOL_CALL:
            self.calls.append(message)
        elif method == "turn/started":
            self.turn_id = params["turn"]["id"]
        elif method == "configWarning":
            confinement.check_warning(params)
        elif method == "item/completed" and params["item"]["type"] == "agentMessage":
            self._said.append(params["item"])
        elif method == "rawResponseItem/completed" and params["item"]["type"] in ("function_call", "custom_tool_call"):
            self.writing = True
        elif method == "rawResponse/completed":
            self.writing = False
            self._used = Tokens(*map(add, astuple(self._used), astuple(_tokens(params.get("usage")))))
        elif method == "thread/tokenUsage/updated":
            # It comes only after a response's calls are answered: too late for a turn that a tool ends.
            self._used = Tokens(*map(max, astuple(self._used), astuple(_tokens(params["tokenUsage"]["total"]))))
        elif method == "turn/completed":
            self.ended = dict(params["turn"])

    @property
    def needs_us(self) -> bool:
        """Whether the turn has ended, or waits for the results of calls."""
        return self.ended is not None or (bool(self.calls) and not self.writing)

    def take_calls(self) -> list[Json]:
        """Remove and return the server's requests to run our tools."""
        calls, self.calls = self.calls, []
        # What the model said on its way to a call is not part of the answer.
        self._said.clear()
        return calls

    def take_tokens(self) -> Tokens | None:
        """Return the tokens used since the last time, or None if the server has counted none."""
        new = Tokens(*map(sub, astuple(self._used), astuple(self._booked)))
        self._booked = self._used
        return new if self._used != Tokens() else None

    def answer(self) -> str:
        """Return the text of a turn that has ended. Raises `Fault` if it ended badly."""
        assert self.ended is not None
        if error := self.ended.get("error"):
            raise errors.fault(error)
        if self.ended["status"] != "completed":
            raise Fault(Failure.UNAVAILABLE, f"The turn ended as {self.ended['status']}")
        return "\n".join(item["text"] for item in self._said if item.get("phase") != "commentary")


def _tokens(usage: Json | None) -> Tokens:
    names = ("inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteInputTokens")
    return Tokens(*(count(usage, name) for name in names))
