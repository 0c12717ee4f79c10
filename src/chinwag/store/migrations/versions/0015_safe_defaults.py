"""Who asked the bot to sleep."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("sleeps", Column("person", Text, nullable=False, server_default=""))
    op.add_column("sleeps", Column("nick", Text, nullable=False, server_default=""))
