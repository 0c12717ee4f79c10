"""Playing in a verse: avatars, narration and the narrator's tools."""

from chinwag.features.verse.play import amending, commands, narration, personas, reactions, storybooks, tools

__all__ = ["amending", "commands", "narration", "personas", "reactions", "storybooks", "tools"]
