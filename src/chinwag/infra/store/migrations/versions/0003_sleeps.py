"""The channels where the bot is asleep."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "sleeps",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("until", Double, nullable=False),
    )
