"""The table of each channel's schedule."""

from sqlalchemy import Column, MetaData, Table, Text

schedule_links = Table(
    "schedule_links",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("url", Text, nullable=False),
)
