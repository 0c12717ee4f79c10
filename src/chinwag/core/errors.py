class ChinwagError(Exception):
    """A refusal, or a foreseeable failure. Its text is one plain line that is safe to show to whoever asked."""

    # Whether its text can hold nothing that a person or a model wrote, and so may be logged.
    quotes_nobody = False


class ServiceError(ChinwagError):
    """The request was in order, but the bot or something that it relies on failed. The operator is warned of it."""


class SetupError(ServiceError):
    """It is about the bot's setup, which the operator needs to read in the log."""

    quotes_nobody = True


def retold(error: Exception, text: str) -> ChinwagError:
    """In other words, and no longer of its own class. A refusal stays one, and all else is trouble."""
    refusal = isinstance(error, ChinwagError) and not isinstance(error, ServiceError)
    return ChinwagError(text) if refusal else ServiceError(text)
