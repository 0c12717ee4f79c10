"""Saved places, schedule links and nick watches."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0002"
down_revision = "0001"


def create(name: str, key: str, texts: str, numbers: str = "") -> None:
    op.create_table(
        name,
        *(Column(column, Text, primary_key=True) for column in key.split()),
        *(Column(column, Text, nullable=False) for column in texts.split()),
        *(Column(column, Double, nullable=False) for column in numbers.split()),
    )


def upgrade() -> None:
    create("saved_places", "network person", "place name", "latitude longitude")
    create("schedule_links", "network place", "url")
    create("nick_watches", "network person watched", "nick userhost place", "expires")
