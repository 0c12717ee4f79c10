"""Checks on the wording of the bot's replies, for the guards and the history's filters."""
