"""The table of the nicks that people wait for."""

from sqlalchemy import Column, Double, MetaData, Table, Text

nick_watches = Table(
    "nick_watches",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    # The nick that is watched, folded.
    Column("watched", Text, primary_key=True),
    # Whom to tell, and where.
    Column("nick", Text, nullable=False),
    Column("userhost", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("expires", Double, nullable=False),
)
