"""The tables as they are now. Every change to them needs a migration; a test compares the two.

`place` is a `Place.key` (empty in private), `person` a `Line.person_key`, and times are epoch seconds.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text, text

metadata = MetaData()

context_lines = Table(
    "context_lines",
    metadata,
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
    # As in `Said`. Empty if the server gave none.
    Column("msgid", Text, nullable=False, server_default=""),
    Column("answers", Text, nullable=False, server_default=""),
    Index("context_lines_by_thread", "network", "place", "thread"),
)

# For each message of the bot's own, the id of the line that it answers, under which the answer is stored.
reply_ids = Table(
    "reply_ids",
    metadata,
    Column("network", Text, primary_key=True),
    Column("msgid", Text, primary_key=True),
    Column("answers", Text, nullable=False),
)

instructions = Table(
    "instructions",
    metadata,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("place", Text, nullable=False),
    Column("text", Text, nullable=False),
)

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("text", Text, nullable=False),
    # Its owner has allowed it outside its place.
    Column("everywhere", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    # JSON: the id and `created` of each memory that was merged into this one.
    Column("sources", Text, nullable=False, server_default="[]"),
    Index("memories_by_person", "network", "person"),
    # People are shown ids, so none is used twice.
    sqlite_autoincrement=True,
)

memory_candidates = Table(
    "memory_candidates",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("mentions", Integer, nullable=False),
    Column("last_seen", Double, nullable=False),
    Index("memory_candidates_by_person", "network", "person"),
)

memory_states = Table(
    "memory_states",
    metadata,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    # New at each change to the person's facts, so that a model's work on the old ones can be refused.
    Column("version", Text, nullable=False),
    # Passes that have promoted something since the last cleanup.
    Column("promotions", Integer, nullable=False),
)

# The usage rows that still say who asked. A query must spell it the same way to use the index.
NAMED = "person <> ''"
usage = Table(
    "usage",
    metadata,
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

saved_places = Table(
    "saved_places",
    metadata,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    # Where it was saved: a channel's key, or empty for a private message.
    Column("place", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("latitude", Double, nullable=False),
    Column("longitude", Double, nullable=False),
)

schedule_links = Table(
    "schedule_links",
    metadata,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("url", Text, nullable=False),
)

status_watches = Table(
    "status_watches",
    metadata,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    # The page's address, which outlasts a change of its name.
    Column("page", Text, primary_key=True),
    Column("since", Double, nullable=False),
)

status_incidents = Table(
    "status_incidents",
    metadata,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("page", Text, primary_key=True),
    Column("incident", Text, primary_key=True),
    Column("title", Text, nullable=False),
    # Null while the channel takes it to be open.
    Column("ended", Double),
)

status_rewrites = Table("status_rewrites", metadata, Column("at", Double, nullable=False))

nick_watches = Table(
    "nick_watches",
    metadata,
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

sleeps = Table(
    "sleeps",
    metadata,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("until", Double, nullable=False),
    # Who asked for it.
    Column("person", Text, nullable=False, server_default=""),
    Column("nick", Text, nullable=False, server_default=""),
)

time_zones = Table(
    "time_zones",
    metadata,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("place", Text, nullable=False),
    # Empty if their client was asked for its clock and gave none.
    Column("zone", Text, nullable=False),
    # Null for a zone that they chose.
    Column("expires", Double),
)

fired_reminders = Table(
    "fired_reminders",
    metadata,
    # The id and the payload are those of its job.
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("at", Double, nullable=False),
)

recall_places = Table(
    "recall_places",
    metadata,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    # The rest of the `Place`, by which its settings are found.
    Column("channel", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("casemapping", Text, nullable=False),
    # From when the server's history may be asked for. Null while the channel doesn't allow recall.
    Column("missed_from", Double),
    # Its `recallDays`, for times when the host has no settings for its network.
    Column("days", Double),
)

recall_lines = Table(
    "recall_lines",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    # For the bot's answer, the person whom it answered.
    Column("person", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("nick", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("by_bot", Boolean, nullable=False),
    # All that is derived from the text is in its row, so deleting the row deletes the line whole.
    Column("terms", LargeBinary, nullable=False),
    Column("vector", LargeBinary),
    # For the bot's answer, that of the line which it answered. Null if the server gave none.
    Column("msgid", Text),
    Index("recall_lines_by_msgid", "network", "msgid"),
    Index("recall_lines_by_arrival", "network", "place", "id"),
    Index("recall_lines_by_time", "network", "place", "at"),
    Index("recall_lines_by_person", "network", "person", "place", "at"),
    # The index in memory holds ids, so a deleted line's id must never come back.
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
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
    metadata,
    Column("id", Integer, primary_key=True),
    Column("network", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("person", Text, nullable=False),
    # Where it was written, since `httpRoot` may change.
    Column("folder", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("at", Double, nullable=False),
)


def _of_a_verse(name: str, *parts: Any, **options: Any) -> Table:
    key = (Column(column, Text, primary_key=True) for column in ("network", "place"))
    return Table(name, metadata, *key, *parts, **options)


def _required(kind: Any, names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names.split()]


def _number(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True, autoincrement=False)


# These three hold the records of `features/verse/records.py`, with lists and mappings as JSON.
verse_entities = _of_a_verse(
    "verse_entities",
    _number("id"),
    *_required(Text, "kind name summary attributes aliases person"),
    *_required(Double, "created updated seen"),
    *_required(Boolean, "active"),
    Index("verse_entities_by_person", "network", "place", "person"),
)
verse_relations = _of_a_verse(
    "verse_relations",
    _number("id"),
    *_required(Integer, "source target"),
    *_required(Text, "kind note"),
    Index("verse_relations_by_source", "network", "place", "source", "id"),
    Index("verse_relations_by_target", "network", "place", "target", "id"),
    Index("verse_relations_by_ends", "network", "place", "source", "target"),
)
verse_events = _of_a_verse(
    "verse_events",
    _number("id"),
    *_required(Double, "at"),
    *_required(Text, "summary source entities"),
    Index("verse_events_by_time", "network", "place", "at", "id"),
)

# Derived from the records: folded names and aliases, and whom each event names.
verse_names = _of_a_verse(
    "verse_names",
    Column("name", Text, primary_key=True),
    _number("entity"),
    Index("verse_names_by_entity", "network", "place", "entity"),
)
verse_actors = _of_a_verse(
    "verse_actors", _number("entity"), _number("event"), Index("verse_actors_by_event", "network", "place", "event")
)
# Also derived: the terms by which an entity or an event is found.
verse_terms = _of_a_verse(
    "verse_terms",
    *(Column(name, Text, primary_key=True) for name in ("noun", "term")),
    _number("record"),
    sqlite_with_rowid=False,
)

verse_changes = _of_a_verse(
    "verse_changes",
    _number("id"),
    *_required(Double, "at"),
    # `before` and `after` are the record's row as JSON, or empty.
    *_required(Text, "via turn nick person noun before after"),
    *_required(Integer, "record undoes"),
    Index("verse_changes_by_record", "network", "place", "noun", "record"),
    Index("verse_changes_by_turn", "network", "place", "turn"),
)

# The last id that was given to an entity, a relation, an event or a change.
verse_counters = _of_a_verse("verse_counters", Column("noun", Text, primary_key=True), *_required(Integer, "last"))

personas = Table(
    "personas",
    metadata,
    Column("network", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    # Where it was set.
    *_required(Text, "place text"),
)

ai_switches = Table(
    "ai_switches",
    metadata,
    Column("network", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    *_required(Boolean, "is_on"),
    # Who switched it, and when.
    *_required(Text, "person nick"),
    *_required(Double, "at"),
)


def _list_of_people(name: str) -> Table:
    """Here `person` is a `Line.sender_key`, which outlasts a change of nick."""
    key = (Column(column, Text, primary_key=True) for column in ("network", "person"))
    return Table(name, metadata, *key, *_required(Double, "at"))


private_notices = _list_of_people("private_notices")
opt_outs = _list_of_people("opt_outs")

replies = Table(
    "replies",
    metadata,
    Column("id", Integer, primary_key=True),
    *_required(Double, "at"),
    # `details` is a JSON object.
    *_required(Text, "request_id network place person nick details"),
    Index("replies_by_request", "request_id"),
    Index("replies_by_place", "network", "place", "at"),
    Index("replies_by_time", "at"),
)

spending = Table(
    "spending",
    metadata,
    # As in `llm/billing/caps.py`: a day or a month, and the whole bot, a channel or a digest of a person's name.
    *(Column(name, Text, primary_key=True) for name in ("period", "account")),
    # Billionths of a dollar. On SQLite, with the usual cost of each call in flight.
    *_required(BigInteger, "amount"),
)

# These two are used only on PostgreSQL.
reservations = Table(
    "reservations",
    metadata,
    # A random name for the call, and a row for each of its keys in `spending`.
    *(Column(name, Text, primary_key=True) for name in ("call", "period", "account")),
    *_required(BigInteger, "amount"),
    *_required(Boolean, "begun"),
    *_required(Double, "expires"),
    # What counts as spent if it lapses once its call has begun.
    Column("if_lost", BigInteger, nullable=False, server_default="0"),
)
# Each person's latest choice to opt out or in. A change gets a new id, by which other bots find it.
shared_choices = Table(
    "shared_choices",
    metadata,
    Column("id", Integer, primary_key=True),
    # `aliases` is a JSON list.
    *_required(Text, "network person aliases"),
    *_required(Double, "at"),
    *_required(Boolean, "out"),
    Index("shared_choices_by_person", "network", "person"),
    sqlite_autoincrement=True,
)

# The erasures that this database has had, as in `infra/consent/erasures.py`.
erasures = Table(
    "erasures",
    metadata,
    Column("digest", Text, primary_key=True),
    *_required(Text, "kind network"),
    *_required(Double, "at"),
)

# A digest for each thing that `chinwag import` has brought in, so that a second run doesn't bring back what was erased.
imported = Table("imported", metadata, Column("digest", Text, primary_key=True))
