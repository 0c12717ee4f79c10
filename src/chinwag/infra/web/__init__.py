"""The one HTTP server, and the pages and files that it serves."""
