"""The lines that channels keep for recall."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "recall_places",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("channel", "status", "casemapping")),
        Column("missed_from", Double),
        Column("days", Double),
    )
    op.create_table(
        "recall_lines",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("network", "place", "person")),
        Column("at", Double, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("nick", "text")),
        Column("by_bot", Boolean, nullable=False),
        Column("terms", LargeBinary, nullable=False),
        Column("vector", LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_index("recall_lines_by_arrival", "recall_lines", ["network", "place", "id"])
    op.create_index("recall_lines_by_time", "recall_lines", ["network", "place", "at"])
    op.create_index("recall_lines_by_person", "recall_lines", ["network", "person", "place", "at"])
