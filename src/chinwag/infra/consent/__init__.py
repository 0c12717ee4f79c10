"""Whose words the bot may keep or send to a model: a network's rules, a channel's switch and a person's choice."""
