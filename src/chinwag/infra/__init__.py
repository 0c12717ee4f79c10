"""The database, HTTP in and out, consent, documents, log files and child processes."""
