from chinwag.core.errors import ChinwagError, ServiceError


class Unreachable(ServiceError):
    """No reply came. Unless it is from `Http.fetch`, its text is for the log."""


class Refused(Unreachable):
    """We would not go there."""


class TooLarge(ChinwagError):
    pass
