"""The tables of what each channel has been told of status pages."""

from sqlalchemy import Column, Double, MetaData, Table, Text

status_watches = Table(
    "status_watches",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    # The page's address, which outlasts a change of its name.
    Column("page", Text, primary_key=True),
    Column("since", Double, nullable=False),
)

status_incidents = Table(
    "status_incidents",
    MetaData(),
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("page", Text, primary_key=True),
    Column("incident", Text, primary_key=True),
    Column("title", Text, nullable=False),
    # Null while the channel takes it to be open.
    Column("ended", Double),
)

status_rewrites = Table("status_rewrites", MetaData(), Column("at", Double, nullable=False))
