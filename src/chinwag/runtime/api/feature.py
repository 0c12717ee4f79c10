"""A feature declares its settings, commands and tools; the host's commands and the reference are derived."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, Unpack

from sqlalchemy import Table

from chinwag.core.errors import ChinwagError
from chinwag.core.line import Line, Place
from chinwag.core.setting import Section, Setting, Settings
from chinwag.infra.consent.erasable_rows import ErasableRows
from chinwag.infra.consent.erasures import Erased
from chinwag.runtime.api.call import Call
from chinwag.runtime.api.capability import Capability
from chinwag.runtime.api.hooks import (
    AfterTurn,
    Attach,
    Background,
    BeforeStart,
    Corrector,
    Disclosure,
    Diverter,
    Gate,
    Hooks,
    JobHandler,
    JobKind,
    LatestDue,
    Listener,
    Note,
    OnReaction,
    ReplySources,
    Retention,
    Rewrite,
    Route,
    Rule,
    Status,
    Toolset,
)
from chinwag.runtime.api.personal_data import Erase, Evict, Export, PersonalData
from chinwag.runtime.api.routing import Routing
from chinwag.runtime.api.tool import Tool, ToolOptions, from_function
from chinwag.runtime.context.history import InHistory
from chinwag.runtime.dispatch.rate_limits import COMMAND, Bucket

F = TypeVar("F", bound=Callable[..., Any])

# Takes the text after the command's name, as typed, and returns the reply, if any.
Handler = Callable[[Call, str], Awaitable[str | None]]


class WrongArguments(ChinwagError):
    """Raised by a handler to have its command's syntax shown."""


@dataclass(frozen=True)
class Example:
    """What `chinwag smoke` sends. It may run in a real channel, so it must leave nothing behind there."""

    arguments: str
    # A pattern that the reply has where the command is set up and works. None if it says nothing.
    answer: str | None
    multiline: bool = False
    # A pattern for its reply where it is off or not set up, which is no fault in somebody's running bot.
    off: str = ""


@dataclass(frozen=True)
class NotRun:
    """Why `chinwag smoke` leaves a command out: it is for admins, hidden or destructive."""

    reason: str


@dataclass(frozen=True)
class Command:
    plugin: str
    name: str
    syntax: str
    help: str
    run: Handler
    capability: str
    bucket: Bucket
    # For free text, which fits any syntax: the arguments that make it a command without the prefix.
    spoken_pattern: str
    # It is conversation with the model, rather than an order.
    talks: bool = False
    # Whether the asker must be logged in to the network.
    account: bool = False
    # In a channel where this is off, its name without the prefix is only a word.
    spoken_if: Setting[bool] | None = None
    # It may store what was said or send it to a model, so the channel and the asker must allow that.
    needs_consent: bool = True
    # Anybody may run it anywhere: no capability, switch or setting stands in its way.
    always: bool = False
    smoke: Example | NotRun | None = None
    # How it and its reply join the asker's conversation with the model. One that `talks` joins as a turn.
    history: InHistory = InHistory.QUOTED
    # Whether a trace of its reply is stored.
    traced: bool = True
    # Words that follow its name in every system message, such as "names your model".
    hint: str = ""
    # Whether every system message holds its help.
    help_in_prompt: bool = False
    routing: Routing = field(default_factory=Routing)

    @property
    def usage(self) -> str:
        """Its name with its syntax."""
        return f"{self.name} {self.syntax}".rstrip()

    @property
    def summary(self) -> str:
        """The first sentence of its help."""
        return self.help.partition(". ")[0].removesuffix(".")

    @cached_property
    def spoken(self) -> re.Pattern[str] | None:
        return re.compile(self.spoken_pattern, re.IGNORECASE) if self.spoken_pattern else None


@dataclass(frozen=True)
class Request:
    line: Line
    command: Command
    arguments: str
    # The line didn't name the command.
    prose: bool = False
    # The bot's own idea, so nobody is told of a refusal or a failure.
    unasked: bool = False
    # Why the bot took it up, if `unasked`.
    cause: str = ""
    # It asks the model, so the lines of a paste may join it.
    takes_paste: bool = False


@dataclass
class Feature(Section):
    commands: list[Command] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    hooks: Hooks = field(default_factory=Hooks)
    personal_data: list[PersonalData] = field(default_factory=list)
    capabilities: list[Capability] = field(default_factory=list)
    impersonal_tables: list[Table] = field(default_factory=list)
    erasable_rows: list[ErasableRows] = field(default_factory=list)
    # Whether its commands can work at the call's place. Where they can't, the model is not told of them.
    is_set_up: Callable[[Call], bool] = lambda _: True
    # Names the command that takes lines which name none, at a place. The first loaded feature that names one wins.
    takes_prose: Callable[[Settings, Place], Command | None] | None = None

    def command(
        self,
        syntax: str = "",
        *,
        capability: str = "",
        bucket: Bucket = COMMAND,
        spoken: str = "",
        name: str = "",
        talks: bool = False,
        account: bool = False,
        spoken_if: Setting[bool] | None = None,
        needs_consent: bool = True,
        always: bool = False,
        smoke: Example | NotRun | None = None,
        history: InHistory = InHistory.QUOTED,
        traced: bool = True,
        hint: str = "",
        help_in_prompt: bool = False,
        routing: Routing | None = None,
    ) -> Callable[[Handler], Command]:
        """The function's name is the command's, and its docstring the help."""

        def declare(run: Handler) -> Command:
            help = " ".join((inspect.getdoc(run) or "").split())
            called = name or run.__name__
            command = Command(
                self.plugin,
                called,
                syntax,
                help,
                run,
                capability,
                bucket,
                spoken,
                talks,
                account,
                spoken_if,
                needs_consent and not always,
                always,
                smoke,
                history=history,
                traced=traced,
                hint=hint,
                help_in_prompt=help_in_prompt,
                routing=routing or Routing(),
            )
            self.commands.append(command)
            return command

        return declare

    def tool(self, **options: Unpack[ToolOptions]) -> Callable[[F], F]:
        """The function's name, docstring and typed parameters are what the model is told."""

        def declare(function: F) -> F:
            self.tools.append(from_function(function, options, self.plugin))
            return function

        return declare

    def capability(self, name: str, *, needs_grant: bool = False, replayable: bool = False) -> str:
        """Declare a capability that differs from the usual, and return its name. See `Capability` for the options."""
        self.capabilities.append(Capability(name, needs_grant, replayable))
        return name

    def holds(
        self,
        title: str,
        *tables: Table,
        export: Export | None = None,
        erase: Erase | None = None,
        evict: Evict | None = None,
        files: tuple[str, ...] = (),
    ) -> None:
        """Declares data on people, for `privacy export` and `privacy erase`."""
        self.personal_data.append(PersonalData(title, tables, export, erase, evict, files))

    def holds_impersonal(self, *tables: Table) -> None:
        """Declare tables that name no person, which `privacy export` and `privacy erase` therefore pass over."""
        self.impersonal_tables.extend(tables)

    def erases(self, kind: Erased, table: Table, *names: str, **others: object) -> None:
        """Declare which rows an erasure of that kind deletes. See `ErasableRows`."""
        self.erasable_rows.append(ErasableRows(kind, table, names, others))

    @property
    def tables(self) -> list[Table]:
        """The tables that were declared with `holds` and `holds_impersonal`. No others are made."""
        return [*(table for data in self.personal_data for table in data.tables), *self.impersonal_tables]

    def toolset(self, toolset: Toolset) -> Toolset:
        self.hooks.toolsets.append(toolset)
        return toolset

    def note(self, note: Note) -> Note:
        self.hooks.notes.append(note)
        return note

    def rule(self, rule: Rule) -> Rule:
        """Adds a sentence to the system message of every model but the embedded one, which would recite it."""
        self.hooks.rules.append(rule)
        return rule

    def attachments(self, attach: Attach) -> Attach:
        self.hooks.attachers.append(attach)
        return attach

    def job(
        self, kind: str, *, needs_listener: bool = True, latest_due: LatestDue | None = None
    ) -> Callable[[JobHandler], JobHandler]:
        """`kind` is stored with each job, so it can never change. See `JobKind` for the options."""

        def declare(run: JobHandler) -> JobHandler:
            self.hooks.jobs.append(JobKind(kind, run, needs_listener, latest_due))
            return run

        return declare

    def after_turn(self, after: AfterTurn) -> AfterTurn:
        self.hooks.after_turns.append(after)
        return after

    def gate(self, gate: Gate) -> Gate:
        self.hooks.gates.append(gate)
        return gate

    def diverter(self, divert: Diverter) -> Diverter:
        self.hooks.diverters.append(divert)
        return divert

    def reaction(self, notice: OnReaction) -> OnReaction:
        self.hooks.reactions.append(notice)
        return notice

    def story_note(self, note: Note) -> Note:
        self.hooks.story_notes.append(note)
        return note

    def rewrite(self, rewrite: Rewrite) -> Rewrite:
        self.hooks.rewrites.append(rewrite)
        return rewrite

    def corrector(self, function: Corrector) -> Corrector:
        """Registers a function that applies `s/old/new/` to the feature's own copy of a line."""
        self.hooks.correctors.append(function)
        return function

    def listener(self, listener: Listener) -> Listener:
        self.hooks.listeners.append(listener)
        return listener

    def disclosure(self, disclose: Disclosure) -> Disclosure:
        self.hooks.disclosures.append(disclose)
        return disclose

    def reply_sources(self, find: ReplySources) -> ReplySources:
        """Register a function that gives `why` the asker's own stored texts on which a reply drew."""
        self.hooks.reply_sources.append(find)
        return find

    def status(self, status: Status) -> Status:
        self.hooks.statuses.append(status)
        return status

    def before_start(self, work: BeforeStart) -> BeforeStart:
        """Register work that runs before anything reads the stored data, at each start and after a restore."""
        self.hooks.before_start.append(work)
        return work

    def retention(self, retention: Retention) -> Retention:
        self.hooks.retentions.append(retention)
        return retention

    def background(self, work: Background) -> Background:
        self.hooks.backgrounds.append(work)
        return work

    def route(self, route: Route) -> Route:
        self.hooks.routes.append(route)
        return route
