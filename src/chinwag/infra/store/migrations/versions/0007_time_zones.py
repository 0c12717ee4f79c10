"""People's time zones, and the reminders that can still be snoozed."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "time_zones",
        *(Column(name, Text, primary_key=True) for name in ("network", "person")),
        *(Column(name, Text, nullable=False) for name in ("place", "zone")),
        Column("expires", Double),
    )
    op.create_table(
        "fired_reminders",
        Column("id", Integer, primary_key=True, autoincrement=False),
        *(Column(name, Text, nullable=False) for name in ("network", "place", "person", "payload")),
        Column("at", Double, nullable=False),
    )
    op.create_index("jobs_by_userhost", "jobs", ["network", "userhost"])
