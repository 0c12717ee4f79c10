"""Real parts for tests, ours and yours: an IRC server and client, a scripted model, and pytest fixtures."""
