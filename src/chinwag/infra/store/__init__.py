"""The one database: SQLite or PostgreSQL behind one interface, its migrations, and the core's tables and queries."""
