"""Calls the features' code for the dispatcher."""

from collections.abc import Callable

from chinwag.core.errors import ChinwagError
from chinwag.runtime.api.call import Call, Services
from chinwag.runtime.api.command import Command, Request, WrongArguments
from chinwag.runtime.dispatch.attempt import Attempt


class FeatureRunner:
    """Runs gates, diverters and commands, and hands them the services."""

    def __init__(self, get_services: Callable[[], Services]) -> None:
        # The services include the dispatcher, so they are made after it.
        self._get_services = get_services

    async def command_for(self, request: Request) -> Command | None:
        """Return the request's command or the one that a diverter names, or None if a gate drops the request."""
        services, command = self._get_services(), request.command
        for gate in services.hooks.gates:
            if not await gate(services, request):
                return None
        if request.prose:
            for divert in services.hooks.diverters:
                command = await divert(services, request) or command
        return command

    async def run(self, command: Command, request: Request, standing: frozenset[str], attempt: Attempt) -> str | None:
        """Run the command and return its reply. Wrong arguments become an error that shows its syntax."""
        call = Call(request.line, self._get_services(), standing, paid=command.bucket, attempt=attempt)
        try:
            return await command.run(call, request.arguments)
        except WrongArguments:
            raise ChinwagError(f"Usage: {command.name} {command.syntax}") from None
