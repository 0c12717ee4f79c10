"""The way from a reply to one network's socket."""
