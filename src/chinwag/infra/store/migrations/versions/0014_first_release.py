"""The tables of the first release. Revisions before this one were never released."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0014"
down_revision = None


def upgrade() -> None:
    """Create the tables in an empty database."""
    op.create_table(
        "context_lines",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("thread", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("nick", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("expires", Double, nullable=False),
        Column("by_bot", Boolean, nullable=False),
        Column("overheard", Boolean, nullable=False),
    )
    op.create_index("context_lines_by_thread", "context_lines", ["network", "place", "thread"])
    op.create_table(
        "instructions",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("place", Text, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "usage",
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
        Column("elapsed_ms", Integer, nullable=False),
        Column("cost", Double),
        Column("prompt", Text),
    )
    op.create_index("usage_by_time", "usage", ["at"])
    op.create_index("usage_by_place", "usage", ["network", "place", "at"])
    op.create_table(
        "saved_places",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("place", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("latitude", Double, nullable=False),
        Column("longitude", Double, nullable=False),
    )
    op.create_table(
        "schedule_links",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("url", Text, nullable=False),
    )
    op.create_table(
        "nick_watches",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("watched", Text, primary_key=True),
        Column("nick", Text, nullable=False),
        Column("userhost", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "sleeps",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("until", Double, nullable=False),
    )
    op.create_table(
        "recall_places",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("channel", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("casemapping", Text, nullable=False),
        Column("missed_from", Double),
        Column("days", Double),
    )
    op.create_table(
        "recall_lines",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("nick", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("by_bot", Boolean, nullable=False),
        Column("terms", LargeBinary, nullable=False),
        Column("vector", LargeBinary),
        Column("msgid", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("recall_lines_by_arrival", "recall_lines", ["network", "place", "id"])
    op.create_index("recall_lines_by_time", "recall_lines", ["network", "place", "at"])
    op.create_index("recall_lines_by_person", "recall_lines", ["network", "person", "place", "at"])
    op.create_index("recall_lines_by_msgid", "recall_lines", ["network", "msgid"])
    op.create_table(
        "jobs",
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("nick", Text, nullable=False),
        Column("userhost", Text, nullable=False),
        Column("account", Text, nullable=False),
        Column("msgid", Text, nullable=False),
        Column("payload", Text, nullable=False),
        Column("holder", Text, nullable=False),
        Column("waits_for", Text, nullable=False),
        Column("created", Double, nullable=False),
        Column("due", Double, nullable=False),
        Column("next_at", Double, nullable=False),
        Column("takes", Integer, nullable=False),
        Column("tries", Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("jobs_by_time", "jobs", ["network", "next_at"])
    op.create_index("jobs_by_person", "jobs", ["network", "person"])
    op.create_index("jobs_by_wait", "jobs", ["network", "waits_for"])
    op.create_index("jobs_by_userhost", "jobs", ["network", "userhost"])
    op.create_table(
        "time_zones",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("place", Text, nullable=False),
        Column("zone", Text, nullable=False),
        Column("expires", Double),
    )
    op.create_table(
        "fired_reminders",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("payload", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "memories",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("everywhere", Boolean, nullable=False),
        Column("created", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("memories_by_person", "memories", ["network", "person"])
    op.create_table(
        "memory_candidates",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("mentions", Integer, nullable=False),
        Column("last_seen", Double, nullable=False),
    )
    op.create_index("memory_candidates_by_person", "memory_candidates", ["network", "person"])
    op.create_table(
        "memory_states",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("version", Text, nullable=False),
        Column("promotions", Integer, nullable=False),
    )
    op.create_table(
        "status_watches",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("page", Text, primary_key=True),
        Column("since", Double, nullable=False),
    )
    op.create_table(
        "status_incidents",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("page", Text, primary_key=True),
        Column("incident", Text, primary_key=True),
        Column("title", Text, nullable=False),
        Column("ended", Double),
    )
    op.create_table(
        "status_rewrites",
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "published_files",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("folder", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "verse_entities",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("attributes", Text, nullable=False),
        Column("aliases", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("created", Double, nullable=False),
        Column("updated", Double, nullable=False),
        Column("seen", Double, nullable=False),
        Column("active", Boolean, nullable=False),
    )
    op.create_index("verse_entities_by_person", "verse_entities", ["network", "place", "person"])
    op.create_table(
        "verse_relations",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("source", Integer, nullable=False),
        Column("target", Integer, nullable=False),
        Column("kind", Text, nullable=False),
        Column("note", Text, nullable=False),
    )
    op.create_index("verse_relations_by_source", "verse_relations", ["network", "place", "source", "id"])
    op.create_index("verse_relations_by_target", "verse_relations", ["network", "place", "target", "id"])
    op.create_index("verse_relations_by_ends", "verse_relations", ["network", "place", "source", "target"])
    op.create_table(
        "verse_events",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("at", Double, nullable=False),
        Column("summary", Text, nullable=False),
        Column("source", Text, nullable=False),
        Column("entities", Text, nullable=False),
    )
    op.create_index("verse_events_by_time", "verse_events", ["network", "place", "at", "id"])
    op.create_table(
        "verse_names",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("entity", Integer, primary_key=True),
    )
    op.create_index("verse_names_by_entity", "verse_names", ["network", "place", "entity"])
    op.create_table(
        "verse_actors",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("entity", Integer, primary_key=True),
        Column("event", Integer, primary_key=True),
    )
    op.create_index("verse_actors_by_event", "verse_actors", ["network", "place", "event"])
    op.create_table(
        "verse_changes",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("id", Integer, primary_key=True),
        Column("at", Double, nullable=False),
        Column("via", Text, nullable=False),
        Column("turn", Text, nullable=False),
        Column("nick", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("noun", Text, nullable=False),
        Column("before", Text, nullable=False),
        Column("after", Text, nullable=False),
        Column("record", Integer, nullable=False),
        Column("undoes", Integer, nullable=False),
    )
    op.create_index("verse_changes_by_record", "verse_changes", ["network", "place", "noun", "record"])
    op.create_index("verse_changes_by_turn", "verse_changes", ["network", "place", "turn"])
    op.create_table(
        "verse_counters",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("noun", Text, primary_key=True),
        Column("last", Integer, nullable=False),
    )
    op.create_table(
        "verse_terms",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("noun", Text, primary_key=True),
        Column("term", Text, primary_key=True),
        Column("record", Integer, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "personas",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("place", Text, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "ai_switches",
        Column("network", Text, primary_key=True),
        Column("place", Text, primary_key=True),
        Column("is_on", Boolean, nullable=False),
        Column("person", Text, nullable=False),
        Column("nick", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "private_notices",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "opt_outs",
        Column("network", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "spending",
        Column("period", Text, primary_key=True),
        Column("account", Text, primary_key=True),
        Column("amount", BigInteger, nullable=False),
    )
    op.create_table(
        "replies",
        Column("id", Integer, primary_key=True),
        Column("at", Double, nullable=False),
        Column("request_id", Text, nullable=False),
        Column("network", Text, nullable=False),
        Column("place", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("nick", Text, nullable=False),
        Column("details", Text, nullable=False),
    )
    op.create_index("replies_by_request", "replies", ["request_id"])
    op.create_index("replies_by_place", "replies", ["network", "place", "at"])
    op.create_index("replies_by_time", "replies", ["at"])
    op.create_table(
        "imported",
        Column("digest", Text, primary_key=True),
    )
    op.create_table(
        "reservations",
        Column("call", Text, primary_key=True),
        Column("period", Text, primary_key=True),
        Column("account", Text, primary_key=True),
        Column("amount", BigInteger, nullable=False),
        Column("begun", Boolean, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "shared_choices",
        Column("id", Integer, primary_key=True),
        Column("network", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("aliases", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("out", Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("shared_choices_by_person", "shared_choices", ["network", "person"])
