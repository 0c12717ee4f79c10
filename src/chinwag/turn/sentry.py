"""Stands between a model that may have read somebody's order, and the tools and the reply."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from chinwag.conversation.said import Said
from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.core.trace import note_guard
from chinwag.models.messages import Json, Prompt, ToolCall, ToolSpec
from chinwag.turn import choose, held, reading
from chinwag.turn.call import Call
from chinwag.turn.guards import OWN_ADDRESSES
from chinwag.turn.leaks import Links, has_a_link
from chinwag.turn.profile import Profile
from chinwag.turn.prompt import with_aside
from chinwag.turn.tool import BadArguments, Tool
from chinwag.turn.toolbox import Cleared, Toolbox, Withheld
from chinwag.turn.warrant import DONE, INSTRUCTIONS, Grant, Warrant

Ask = Callable[[Prompt], Awaitable[Sequence[ToolCall]]]
_SHORT_NAME = re.compile(r"[\w-]{1,30}")
_AN_ADDRESS = re.compile(r"url|uri|link|host|domain", re.IGNORECASE)


class Sentry:
    _ask: Ask

    def __init__(self, call: Call, profile: Profile, toolbox: Toolbox) -> None:
        self._call = call
        self._toolbox = toolbox
        self._warrant = Warrant(profile)
        self._small = self._holding = False
        self._read: Callable[[], reading.Reading] = reading.Reading
        self._reading: reading.Reading | None = None

    @property
    def reading(self) -> reading.Reading:
        """It is sorted on first use, since most turns call no tool and write no link."""
        if self._reading is None:
            self._reading = self._read()
        return self._reading

    def begin(self, prompt: Prompt, question: Said, history: Sequence[Said], ask: Ask, small: bool) -> None:
        """For each model that the turn tries."""
        line, tools, steps = self._call.line, [*self._toolbox.tools.values()], self._toolbox.steps
        self._read, self._reading = partial(reading.of, line, prompt, question, history, tools, steps), None
        self._ask, self._small = ask, small

    def end(self) -> None:
        """It and the loop would hold each other, and the whole prompt, until the collector came."""
        del self._ask

    def without_leaks(self, text: str) -> str:
        kept = self._links().without_leaks(text) if has_a_link(text) and self.reading.tainted else text
        if kept != text:
            note_guard("removed a composed link")
        return kept

    async def screen(self, tool: Tool, arguments: Json) -> Cleared:
        if self.reading.tainted and self._links().leaking("\n".join(_as_sent(arguments))):
            note_guard("refused a composed link")
            raise Withheld("Not done: use a link only exactly as it was given, with nothing added.", "refused")
        if not tool.would_write(arguments):
            return Cleared(arguments)
        if not (granted := await self._warrant.grant(tool, arguments, self.reading, self._decide)):
            raise self._withhold(tool, arguments)
        grant, allowed = granted
        if allowed != arguments:
            note_guard("used the asker's own arguments")

        def undo() -> None:
            grant.used, grant.failed = False, True

        return Cleared(allowed, undo)

    def _withhold(self, tool: Tool, arguments: Json) -> Withheld:
        call = self._call
        if self._warrant.has_run(tool, arguments):
            return Withheld("That is done already, and was not repeated.", "refused")
        absent = call.unasked or call.retry or call.line.replayed
        if absent or self._holding or tool.incidental or len(held.shown(tool.name, arguments)) > held.LONGEST_SHOWN:
            note_guard("refused a call that was not asked for")
            return Withheld(f"Not done: {call.nick} has not asked for it.", "refused")
        self._holding = True
        note_guard("held a call for approval")
        notice = call.parts.shared(held.Held).keep(call, tool.name, arguments)
        return Withheld(f"Not done: {call.nick} has not asked for it, and is being told so.", "held", notice)

    def _links(self) -> Links:
        call, read = self._call, self.reading
        ours = [call.parts.site.base, *(call.get(setting) for setting in OWN_ADDRESSES)]
        origins = ["/".join(address.split("/")[:3]) for address in ours]
        return Links(read.request, read.own, read.others, origins)

    async def _decide(self, tool: Tool, done: Sequence[Grant]) -> list[Grant]:
        prompt = self._own_prompt(tool)
        if done:
            listed = "; ".join(held.shown(grant.tool, grant.arguments) for grant in done)
            prompt = with_aside(prompt, f"{DONE} {listed}")
        try:
            calls = await self._ask(prompt)
        except ChinwagError as error:
            log.warning("No decision could be made from the asker's own lines: %s", error)
            return []
        grants = []
        for call in calls:
            with suppress(BadArguments):
                grants.append(Grant(self._toolbox.name_of(call.name), self._toolbox.understood(call.arguments)))
        return grants

    def _own_prompt(self, asked: Tool) -> Prompt:
        read = self.reading
        tools = [tool for tool in self._toolbox.tools.values() if not tool.untrusted]
        if asked.untrusted:
            spec = _bare(asked.spec)
            tools.append(replace(asked, description=spec.description, parameters=spec.parameters.copy))
        if self._small:
            # The chooser's own prompt comes first, since the embedded model has that in its cache.
            chooser = choose.prompt(tools, f"{read.accepted} {read.request}".strip(), read.earlier)
            return replace(chooser, system=f"{chooser.system}\n\n{INSTRUCTIONS}")
        return Prompt(INSTRUCTIONS, read.alone, tools=tuple(tool.spec for tool in tools if tool.may_write))


def _bare(spec: ToolSpec) -> ToolSpec:
    """Without a word of the server's but short names."""
    kinds = ("string", "integer", "number", "boolean", "object")
    properties = {
        name: {"type": schema["type"]} if schema.get("type") in kinds else {}
        for name, schema in spec.parameters.get("properties", {}).items()
        if _SHORT_NAME.fullmatch(name) and isinstance(schema, dict)
    }
    return ToolSpec(spec.name, "Does what its name says.", {"type": "object", "properties": properties})


def _as_sent(arguments: Json) -> list[str]:
    """A tool that expects an address supplies a missing scheme, and escapes a space."""
    texts: list[str] = []
    for name, value in arguments.items():
        if isinstance(value, str) and (_AN_ADDRESS.search(name) or (name == "template" and "://" in value)):
            address = re.sub(r'[\s<>"`]', "%20", value.strip(" <>"))
            value = address if "://" in address else f"https://{address}"
        texts += reading.texts_in(value, keys=True)
    return texts
