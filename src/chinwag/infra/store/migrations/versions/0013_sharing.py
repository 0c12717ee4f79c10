"""What bots that share a database tell each other."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "reservations",
        *(Column(name, Text, primary_key=True) for name in ("call", "period", "account")),
        Column("amount", BigInteger, nullable=False),
        Column("begun", Boolean, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "shared_choices",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("network", "person", "aliases")),
        Column("at", Double, nullable=False),
        Column("out", Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("shared_choices_by_person", "shared_choices", ["network", "person"])
