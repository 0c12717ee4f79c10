"""What can go wrong with any service, as one plain line.

An address may hold a key or coordinates, and errors and bodies repeat addresses. So only the kind of a fault
reaches the reply or the log.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from chinwag.core.errors import ServiceError
from chinwag.core.logs import log
from chinwag.infra.http.client import Response, TooLarge, Unreachable


class Unavailable(ServiceError):
    """An outside service failed. The message names the service and the kind of fault, and nothing else."""

    quotes_nobody = True

    def __init__(self, service: str, why: str = "I can't read its reply") -> None:
        super().__init__(f"{service} is unavailable: {why}.")


@contextmanager
def talking_to(service: str) -> Iterator[None]:
    """Turn any failure of a request, or of the code that reads its reply, into `Unavailable`."""
    try:
        yield
    except Unreachable as error:
        log.warning("%s is unreachable: %s.", service, type(error.__cause__ or error).__name__)
        raise Unavailable(service, "I can't reach it") from None
    except TooLarge:
        log.warning("%s sent more than 2 MiB.", service)
        raise Unavailable(service, "its reply is larger than 2 MiB") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        log.warning("%s sent an unreadable reply: %s.", service, type(error).__name__)
        raise Unavailable(service) from None


def check_status(service: str, response: Response, *also_accepted: int) -> None:
    """Raise `Unavailable` unless the status is 200 or one of `also_accepted`."""
    if response.status not in (200, *also_accepted):
        log.warning("%s answered HTTP %d.", service, response.status)
        why = "it has had too many requests" if response.status == 429 else f"it answered HTTP {response.status}"
        raise Unavailable(service, why)
