"""The errors that the HTTP client raises."""

from chinwag.core.errors import ChinwagError, ServiceError


class Unreachable(ServiceError):
    """No reply came. Unless it is from `Http.fetch`, its text is for the log."""


class Refused(Unreachable):
    """The client would not open the link, for its form, its address or its redirects."""


class TooLarge(ChinwagError):
    """The response is longer than the request allowed."""
