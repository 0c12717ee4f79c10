"""Channels' switches, people's choices, spending, and the account of each reply."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "ai_switches",
        *(Column(name, Text, primary_key=True) for name in ("network", "place")),
        Column("is_on", Boolean, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("person", "nick")),
        Column("at", Double, nullable=False),
    )
    for table in ("private_notices", "opt_outs"):
        op.create_table(
            table,
            *(Column(name, Text, primary_key=True) for name in ("network", "person")),
            Column("at", Double, nullable=False),
        )
    op.create_table(
        "spending",
        *(Column(name, Text, primary_key=True) for name in ("period", "account")),
        Column("amount", BigInteger, nullable=False),
    )
    op.create_table(
        "replies",
        Column("id", Integer, primary_key=True),
        Column("at", Double, nullable=False),
        *(
            Column(name, Text, nullable=False)
            for name in ("request_id", "network", "place", "person", "nick", "details")
        ),
    )
    op.create_index("replies_by_request", "replies", ["request_id"])
    op.create_index("replies_by_place", "replies", ["network", "place", "at"])
    op.create_index("replies_by_time", "replies", ["at"])
    op.create_table("imported", Column("digest", Text, primary_key=True))
