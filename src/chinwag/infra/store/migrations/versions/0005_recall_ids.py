"""The ids by which kept lines can be deleted."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("recall_lines", Column("msgid", Text))
    op.create_index("recall_lines_by_msgid", "recall_lines", ["network", "msgid"])
