"""The pages, pictures and clips that the bot has saved, and whose they are."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "published_files",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("network", "place", "person", "folder", "name")),
        Column("at", Double, nullable=False),
    )
