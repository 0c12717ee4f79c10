"""The core's tables. A feature declares its own, and `app/catalogue.py` gathers all of them as `TABLES`.

Every change to a table needs a migration; a test compares the two. In all tables `place` is a `Place.key` (empty in
private), `person` is a `Line.person_key`, and times are epoch seconds.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text, text

# A table with this in its `info` has a `Line.sender_key` as `person`, which outlasts a change of nick.
BY_SENDER = "by_sender"

_core = MetaData()

context_lines = Table(
    "context_lines",
    _core,
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    # A person's key for their own thread, or empty for the channel's shared one.
    Column("thread", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("by_bot", Boolean, nullable=False),
    Column("overheard", Boolean, nullable=False),
    Column("expires", Double, nullable=False),
    # As in `HistoryLine`. Empty if the server gave none.
    Column("msgid", Text, nullable=False, server_default=""),
    Column("answers", Text, nullable=False, server_default=""),
    Index("context_lines_by_thread", "network", "place", "thread"),
)

# For each message of the bot's own, the id of the line that it answers, under which the answer is stored.
reply_ids = Table(
    "reply_ids",
    _core,
    Column("network", Text, primary_key=True),
    Column("msgid", Text, primary_key=True),
    Column("answers", Text, nullable=False),
)


# The usage rows that still say who asked. A query must spell it the same way to use the index.
NAMED = "person <> ''"
usage = Table(
    "usage",
    _core,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("request_id", Text, nullable=False),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("workload", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    # Dollars; null where the price is unknown.
    Column("cost", Double),
    Column("elapsed_ms", Integer, nullable=False),
    # Only for a picture that a filter refused, so that an operator can see what it objects to.
    Column("prompt", Text),
    Index("usage_by_time", "at"),
    Index("usage_by_place", "network", "place", "at"),
    Index("usage_by_person", "network", "person"),
    Index("usage_named", "at", sqlite_where=text(NAMED), postgresql_where=text(NAMED)),
)


time_zones = Table(
    "time_zones",
    _core,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("place", Text, nullable=False),
    # Empty if their client was asked for its clock and gave none.
    Column("zone", Text, nullable=False),
    # Null for a zone that they chose.
    Column("expires", Double),
)


jobs = Table(
    "jobs",
    _core,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("userhost", Text, nullable=False),
    Column("account", Text, nullable=False),
    Column("msgid", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("due", Double, nullable=False),
    # A JSON object, which only the kind's own code reads.
    Column("payload", Text, nullable=False),
    Column("next_at", Double, nullable=False),
    Column("holder", Text, nullable=False),
    Column("takes", Integer, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("waits_for", Text, nullable=False),
    Index("jobs_by_userhost", "network", "userhost"),
    Index("jobs_by_time", "network", "next_at"),
    Index("jobs_by_person", "network", "person"),
    Index("jobs_by_wait", "network", "waits_for"),
    # People are shown ids, so none is used twice.
    sqlite_autoincrement=True,
)

published_files = Table(
    "published_files",
    _core,
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    # Where it was written, since `httpRoot` may change.
    Column("folder", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("at", Double, nullable=False),
)


ai_switches = Table(
    "ai_switches",
    _core,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("is_on", Boolean, nullable=False),
    # Who switched it, and when.
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("at", Double, nullable=False),
)


opt_outs = Table(
    "opt_outs",
    _core,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("at", Double, nullable=False),
    info={BY_SENDER: True},
)

replies = Table(
    "replies",
    _core,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    # `details` is a JSON object.
    Column("request_id", Text, nullable=False),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("nick", Text, nullable=False),
    Column("details", Text, nullable=False),
    Index("replies_by_request", "request_id"),
    Index("replies_by_place", "network", "place", "at"),
    Index("replies_by_time", "at"),
)

spending = Table(
    "spending",
    _core,
    # As in `llm/billing/caps.py`: a day or a month, and the whole bot, a channel or a digest of a person's name.
    Column("period", Text, primary_key=True),
    Column("account", Text, primary_key=True),
    # Billionths of a dollar. On SQLite, with the usual cost of each call in flight.
    Column("amount", BigInteger, nullable=False),
)

# These two are used only on PostgreSQL.
reservations = Table(
    "reservations",
    _core,
    # A random name for the call, and a row for each of its keys in `spending`.
    Column("call", Text, primary_key=True),
    Column("period", Text, primary_key=True),
    Column("account", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
    Column("begun", Boolean, nullable=False),
    Column("expires", Double, nullable=False),
    # What counts as spent if it lapses once its call has begun.
    Column("if_lost", BigInteger, nullable=False, server_default="0"),
)
# Each person's latest choice to opt out or in. A change gets a new id, by which other bots find it.
shared_choices = Table(
    "shared_choices",
    _core,
    Column("id", Integer, primary_key=True),
    # `aliases` is a JSON list.
    Column("network", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("aliases", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("out", Boolean, nullable=False),
    Index("shared_choices_by_person", "network", "person"),
    sqlite_autoincrement=True,
    info={BY_SENDER: True},
)

# The erasures that this database has had, as in `infra/consent/erasures.py`.
erasures = Table(
    "erasures",
    _core,
    Column("digest", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("network", Text, nullable=False),
    Column("at", Double, nullable=False),
)

# A digest for each thing that `chinwag import` has brought in, so that a second run doesn't bring back what was erased.
imported = Table("imported", _core, Column("digest", Text, primary_key=True))

CORE_TABLES = tuple(_core.tables.values())
