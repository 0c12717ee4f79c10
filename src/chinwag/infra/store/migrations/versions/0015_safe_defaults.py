"""Who asked the bot to sleep, the ids of stored messages, and the record of erasures.

A merged memory names its sources, and a reservation says what a lost call counts as. Two indexes find a person's
usage, and the usage rows that still name somebody.
"""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text, text

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    """Add the tables, columns and indexes. A call that has begun counts in full if it is lost, as it did before."""
    op.add_column("sleeps", Column("person", Text, nullable=False, server_default=""))
    op.add_column("sleeps", Column("nick", Text, nullable=False, server_default=""))
    for name in ("msgid", "answers"):
        op.add_column("context_lines", Column(name, Text, nullable=False, server_default=""))
    op.create_table(
        "reply_ids",
        Column("network", Text, primary_key=True),
        Column("msgid", Text, primary_key=True),
        Column("answers", Text, nullable=False),
    )
    op.create_table(
        "erasures",
        Column("digest", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("network", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.add_column("memories", Column("sources", Text, nullable=False, server_default="[]"))
    op.add_column("reservations", Column("if_lost", BigInteger, nullable=False, server_default="0"))
    op.execute("UPDATE reservations SET if_lost = amount WHERE begun")
    op.create_index("usage_by_person", "usage", ["network", "person"])
    named = text("person <> ''")
    op.create_index("usage_named", "usage", ["at"], sqlite_where=named, postgresql_where=named)
