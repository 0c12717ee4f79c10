"""The table of the places that people have saved."""

from sqlalchemy import Column, Double, MetaData, Table, Text

saved_places = Table(
    "saved_places",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    # Where it was saved: a channel's key, or empty for a private message.
    Column("place", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("latitude", Double, nullable=False),
    Column("longitude", Double, nullable=False),
)
