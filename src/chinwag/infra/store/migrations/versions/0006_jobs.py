"""Durable jobs."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0006"
down_revision = "0005"

TEXTS = ("kind", "network", "place", "person", "nick", "userhost", "account", "msgid", "payload", "holder", "waits_for")


def upgrade() -> None:
    op.create_table(
        "jobs",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in TEXTS),
        *(Column(name, Double, nullable=False) for name in ("created", "due", "next_at")),
        *(Column(name, Integer, nullable=False) for name in ("takes", "tries")),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_time", "jobs", ["network", "next_at"])
    op.create_index("jobs_by_person", "jobs", ["network", "person"])
    op.create_index("jobs_by_wait", "jobs", ["network", "waits_for"])
