"""A tool is a typed function with a docstring. Its schema and the check of its arguments are derived."""

import asyncio
import inspect
import re
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, TypedDict, get_args, get_origin

from chinwag.core.errors import ChinwagError
from chinwag.llm.messages import Json, ToolSpec
from chinwag.runtime.api.call import Call
from chinwag.runtime.dispatch.rate_limits import Bucket
from chinwag.text.checks.claims import Effect

NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)
# A pattern that matches nothing.
NEVER = "(?!)"


@dataclass(frozen=True)
class Result:
    """What a tool returns when a value for the model is not all that it has."""

    value: object
    # Pages that the value came from. The reply gets 🌐 and links to them.
    sources: tuple[str, ...] = ()
    # Words that code adds to the reply, such as a licence's attribution.
    credit: str = ""
    # The act was the answer, so the turn ends with no text but its receipt.
    final: bool = False
    # Code's own word for a change that was made. The asker gets it however the turn ends.
    receipt: str = ""
    # What this call did, if that is not all that its tool can do.
    effects: Effect | None = None
    # The receipt states a time, which a guard compares with any that the model gives.
    timed: bool = False
    # A filter refused the request, and this came of other words. The reply gets 🔁.
    reworded: bool = False


class BadArguments(ChinwagError):
    """The tool did not run, and the model can put that right."""


class ToolOptions(TypedDict, total=False):
    """The fields of `Tool` that a declaration may set."""

    capability: str
    account: bool
    profiles: tuple[str, ...]
    available: Callable[[Call], bool]
    default: bool
    effects: Effect
    timeout: float
    most_per_turn: int
    examples: tuple[tuple[str, Json], ...]
    cue: str
    sure_cue: str
    demand: str
    approval: str | Callable[[Json], str]
    bucket: Bucket
    outside: bool
    writes: bool | Callable[[Json], bool]


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    # Returns the JSON schema of the arguments.
    parameters: Callable[[], Json]
    # Returns anything that JSON can hold, a dataclass, or a `Result`. A `ChinwagError`'s text goes to the model.
    run: Callable[[Call, Json], Awaitable[object]]
    plugin: str = "LLM"
    capability: str = "llm.ask"
    # Whether the asker must be logged in to the network.
    account: bool = False
    profiles: tuple[str, ...] = ("chat",)
    # Whether it is configured where the call is made.
    available: Callable[[Call], bool] = lambda _: True
    # Whether it is offered where the setting `tools` doesn't name it.
    default: bool = True
    # What the bot may say that it did, once this has succeeded.
    effects: Effect = Effect.LOOK_UP
    timeout: float = 20
    most_per_turn: int = 24
    # Requests with their arguments, shown only to the embedded model.
    examples: tuple[tuple[str, Json], ...] = ()
    # A pattern that the conversation must match before the embedded model may pick it.
    cue: str = ""
    # A pattern in the message that leaves the embedded model no other choice.
    sure_cue: str = NEVER
    # A pattern in the question that makes any model call it first.
    demand: str = NEVER
    # What a call would do, as the asker is asked to approve it: "Save {place!r} as your place". `!r` quotes an
    # argument, and those that it leaves out are added. A function picks the whole sentence by the arguments.
    approval: str | Callable[[Json], str] = ""
    # The rate limit that a turn's first call spends, unless the command that led to it has.
    bucket: Bucket | None = None
    # Whether a call changes, sends or spends something, where `effects` and `bucket` would tell it wrongly.
    writes: bool | Callable[[Json], bool] | None = None
    # Its name, description and schema come from a server, so they may hold orders.
    untrusted: bool = False
    # It is not the bot's own, so its results may be anybody's text.
    outside: bool = False

    @property
    def may_write(self) -> bool:
        return bool(self.bucket or self.effects & ~Effect.LOOK_UP) if self.writes is None else bool(self.writes)

    def would_write(self, arguments: Json) -> bool:
        return self.writes(arguments) if callable(self.writes) else self.may_write

    def effects_of(self, arguments: Json) -> Effect:
        """Return what the bot may say that it did after this call. A write of no declared kind may be any."""
        if self.effects == Effect.LOOK_UP and self.writes and self.would_write(arguments):
            return Effect.ANY
        return self.effects

    @property
    def composes(self) -> bool:
        """Its arguments only describe a picture, a clip or a page, which goes to the asker and orders nothing."""
        return self.effects == Effect.DRAW or (self.bucket is not None and not self.effects)

    @property
    def is_a_move(self) -> bool:
        """Whether it only records what a player does in the channel's story."""
        return self.capability == "llm.verse"

    @property
    def incidental(self) -> bool:
        """A reaction, or a move in a story: too slight to ask anybody's approval for."""
        return self.effects == Effect.REACT or self.is_a_move

    def demanded_by(self, question: str) -> bool:
        return self.demand != NEVER and bool(self._demand.search(question))

    @cached_property
    def _demand(self) -> re.Pattern[str]:
        return re.compile(self.demand, re.IGNORECASE)

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.parameters())


def from_function(function: Callable[..., Any], options: ToolOptions, plugin: str = "LLM") -> Tool:
    """A parameter named `call` is given the `Call`. `Annotated[str, "words"]` describes one to the model."""
    name = getattr(function, "__name__", "")
    description = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    if not NAME.fullmatch(name) or not description:
        raise ChinwagError(f"The tool {name or function!r} needs a docstring, and a name of letters, digits and _.")
    wants_call = "call" in inspect.signature(function).parameters
    model = cache(lambda: _arguments_model(function))

    async def run(call: Call, arguments: Json) -> object:
        values = _validated(model(), arguments) | ({"call": call} if wants_call else {})
        if inspect.iscoroutinefunction(function):
            return await function(**values)
        return await _on_a_thread(lambda: function(**values))

    return Tool(name, description, lambda: _plain(model().model_json_schema()), run, plugin, **options)


def _arguments_model(function: Callable[..., Any]) -> Any:
    from pydantic import ConfigDict, Field, create_model

    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if name == "call":
            continue
        kind = parameter.annotation
        if kind is parameter.empty:
            raise ChinwagError(f"The parameter {name} of the tool {function.__name__} needs a type.")
        extras = get_args(kind)[1:] if get_origin(kind) is Annotated else ()
        words = next((extra for extra in extras if isinstance(extra, str)), None)
        default = ... if parameter.default is parameter.empty else parameter.default
        # By alias, since pydantic keeps names such as `json` and `copy` for itself.
        fields[f"argument_{name}"] = (kind, Field(default, alias=name, description=words))
    return create_model("arguments", __config__=ConfigDict(coerce_numbers_to_str=True, extra="forbid"), **fields)


def _validated(model: Any, arguments: Json) -> Json:
    from pydantic import ValidationError

    try:
        # Models write null for an argument that they mean to leave out.
        values = model.model_validate({name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        raise BadArguments(f"Bad arguments. {'; '.join(faults)}.") from None
    return {name.removeprefix("argument_"): value for name, value in values}


def _plain(schema: Any, names: bool = False) -> Any:
    """Without the keywords that cost tokens and tell a model nothing. With `names`, the keys aren't keywords."""
    if isinstance(schema, list):
        return [_plain(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _plain(value, not names and key in ("properties", "$defs"))
        for key, value in schema.items()
        if names or not (key == "title" or (key in ("default", "additionalProperties") and not value))
    }


async def _on_a_thread(work: Callable[[], object]) -> object:
    # Not the loop's pool: a tool that hangs would take a worker for good, and keep the bot from stopping.
    outcome: Future[object] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(RuntimeError(repr(error)) if isinstance(error, SystemExit | StopIteration) else error)

    # The context tells the host that what this thread sends is a tool's doing.
    threading.Thread(target=copy_context().run, args=[run], name="chinwag-tool", daemon=True).start()
    return await asyncio.wrap_future(outcome)
