"""`codex/` models, served by a `codex app-server` over WebSocket."""
