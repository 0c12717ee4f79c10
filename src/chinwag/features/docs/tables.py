"""The tables of channels' docs: their sources, each source's files, and each file's passages."""

from sqlalchemy import Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

docs_sources = Table(
    "docs_sources",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    # The channel's name, in the network's lower case.
    Column("place", Text, nullable=False),
    # A folder or a URL, as the owner gave it. It may hold a password, so it is never shown.
    Column("address", Text, nullable=False),
    # When it is to be read next.
    Column("due", Double, nullable=False),
    # When it was last read to its end. Null until then.
    Column("read_at", Double),
    # What went wrong with the last reading, in words that a channel may see.
    Column("problem", Text, nullable=False),
    Index("docs_sources_by_place", "network", "place"),
    # People name a source by its id, so a deleted source's id must never come back.
    sqlite_autoincrement=True,
)

docs_files = Table(
    "docs_files",
    MetaData(),
    Column("source", Integer, primary_key=True, autoincrement=False),
    # Its name within the source.
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
)

docs_passages = Table(
    "docs_passages",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("source", Integer, nullable=False),
    Column("file", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    # Empty if the passage has no address on the web.
    Column("link", Text, nullable=False),
    # From 1, in a PDF.
    Column("page", Integer),
    # Null until the passage has been embedded.
    Column("vector", LargeBinary),
    Index("docs_passages_by_file", "source", "file"),
    # The index in memory holds ids, so a deleted passage's id must never come back.
    sqlite_autoincrement=True,
)
