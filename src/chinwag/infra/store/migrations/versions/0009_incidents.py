"""What each channel has been told of status pages."""

from alembic import op
from sqlalchemy import Column, Double, Text

revision = "0009"
down_revision = "0008"

WATCH = ("network", "place", "page")


def upgrade() -> None:
    op.create_table(
        "status_watches",
        *(Column(name, Text, primary_key=True) for name in WATCH),
        Column("since", Double, nullable=False),
    )
    op.create_table(
        "status_incidents",
        *(Column(name, Text, primary_key=True) for name in (*WATCH, "incident")),
        Column("title", Text, nullable=False),
        Column("ended", Double),
    )
    op.create_table("status_rewrites", Column("at", Double, nullable=False))
