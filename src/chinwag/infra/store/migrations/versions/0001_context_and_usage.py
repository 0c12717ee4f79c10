"""Context, standing instructions and usage."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def required(kind: Any, names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names.split()]


def upgrade() -> None:
    op.create_table(
        "context_lines",
        Column("id", Integer, primary_key=True),
        *required(Text, "network place thread person nick text"),
        *required(Double, "at expires"),
        *required(Boolean, "by_bot overheard"),
    )
    op.create_index("context_lines_by_thread", "context_lines", ["network", "place", "thread"])
    op.create_table(
        "instructions",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        *required(Text, "place text"),
    )
    op.create_table(
        "usage",
        Column("id", Integer, primary_key=True),
        *required(Double, "at"),
        *required(Text, "request_id network place person nick workload model status"),
        *required(Integer, "prompt_tokens cached_tokens completion_tokens elapsed_ms"),
        Column("cost", Double),
    )
    op.create_index("usage_by_time", "usage", ["at"])
    op.create_index("usage_by_place", "usage", ["network", "place", "at"])
