"""The prompt of a picture that was refused."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("usage", Column("prompt", Text))
