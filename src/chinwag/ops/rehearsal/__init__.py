"""Replays a log through the bot's own router and turn, with stand-ins for time, IRC and the model."""
