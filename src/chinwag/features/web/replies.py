"""What can go wrong with any service's reply, as one plain line. The details go only to the log."""

from collections.abc import Iterator
from contextlib import contextmanager

from chinwag.core.errors import ChinwagError
from chinwag.core.logs import log
from chinwag.net.client import TooLarge, Unreachable


@contextmanager
def talking_to(service: str) -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        log.warning("%s is unreachable: %s", service, error)
        raise ChinwagError(f"I couldn't reach {service}.") from None
    except TooLarge:
        raise ChinwagError(f"{service}'s reply is larger than 2 MiB.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        log.warning("%s's reply is unreadable: %s: %s", service, type(error).__name__, error)
        raise ChinwagError(f"{service} sent a reply that I couldn't read.") from None
