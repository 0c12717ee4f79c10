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
    quotes_nobody = True

    def __init__(self, service: str, why: str = "I can't read its reply") -> None:
        super().__init__(f"{service} is unavailable: {why}.")


@contextmanager
def talking_to(service: str) -> Iterator[None]:
    """Goes round a request, and round the code that picks its reply apart."""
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
    if response.status not in (200, *also_accepted):
        log.warning("%s answered HTTP %d.", service, response.status)
        why = "it has had too many requests" if response.status == 429 else f"it answered HTTP {response.status}"
        raise Unavailable(service, why)
