"""Questions that wait for a helper, and those that a channel's facts and docs did not cover."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    """Add the two tables."""
    op.create_table(
        "waiting_questions",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("nick", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("by_model", Boolean, nullable=False),
        Column("msgid", Text, nullable=False),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "unanswered_questions",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("msgid", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_index("unanswered_questions_by_place", "unanswered_questions", ["network", "place"])
