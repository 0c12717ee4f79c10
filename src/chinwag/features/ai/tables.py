"""The table of the people who have had the private notice."""

from sqlalchemy import Column, Double, MetaData, Table, Text

from chinwag.infra.store.tables import BY_SENDER

# Who has been told, in private, that the bot is an AI.
private_notices = Table(
    "private_notices",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("at", Double, nullable=False),
    info={BY_SENDER: True},
)
