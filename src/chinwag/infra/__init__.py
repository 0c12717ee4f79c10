"""The database, HTTP in and out, consent, log files and child processes."""
