"""The errors whose text may be shown to people."""


class ChinwagError(Exception):
    """A refusal, or a foreseeable failure. Its text is one plain line that is safe to show to whoever asked."""

    # Whether its text can hold nothing that a person or a model wrote, and so may be logged.
    quotes_nobody = False


class ServiceError(ChinwagError):
    """A failure of the bot or of something that it relies on, not of the request. The operator is warned of it."""


class SetupError(ServiceError):
    """A fault in the bot's setup. Its text is logged, since the operator needs to read it."""

    quotes_nobody = True


def retold(error: Exception, text: str) -> ChinwagError:
    """Return an error with the new text: a plain refusal if `error` was one, and otherwise a `ServiceError`."""
    refusal = isinstance(error, ChinwagError) and not isinstance(error, ServiceError)
    return ChinwagError(text) if refusal else ServiceError(text)
