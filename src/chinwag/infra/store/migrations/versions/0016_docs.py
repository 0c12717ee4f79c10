"""Channels' docs: their sources, files and passages."""

from alembic import op
from sqlalchemy import Column, Double, Integer, LargeBinary, Text

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    """Add the three tables."""
    op.create_table(
        "docs_sources",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("address", Text, nullable=False),
        Column("due", Double, nullable=False),
        Column("read_at", Double),
        Column("problem", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("docs_sources_by_place", "docs_sources", ["network", "place"])
    op.create_table(
        "docs_files",
        Column("source", Integer, primary_key=True, autoincrement=False),
        Column("name", Text, primary_key=True),
        Column("digest", Text, nullable=False),
    )
    op.create_table(
        "docs_passages",
        Column("id", Integer, primary_key=True),
        Column("source", Integer, nullable=False),
        Column("file", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("link", Text, nullable=False),
        Column("page", Integer),
        Column("vector", LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("docs_passages_by_file", "docs_passages", ["source", "file"])
