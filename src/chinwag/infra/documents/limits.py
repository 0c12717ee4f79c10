"""The limits on reading one source. The manual states them."""

MIB = 2**20
DOCUMENTS = 10_000
DOCUMENT_BYTES = 20 * MIB
SOURCE_BYTES = 1024 * MIB


def in_mib(size: int) -> str:
    """Return a number of bytes as people read it."""
    return f"{size / MIB:.4g} MiB"
