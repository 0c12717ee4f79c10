"""The settings that several features read. One that a single feature reads is declared by that feature."""

from importlib.resources import files

from chinwag.core.setting import Scope, Section, positive

section = Section("General")
personality = section.setting(
    "assistantSystemPrompt",
    files(__package__).joinpath("personality.txt").read_text("utf-8").strip(),
    Scope.CHANNEL,
    "The bot's personality. It follows the fixed rules in the system message.",
)
ask_expiry = section.setting(
    "askExpiry",
    60,
    Scope.GLOBAL,
    "Seconds for which a question that timed out is tried again in the background; 0 turns that off.",
)
bridge_enabled = section.setting(
    "bridgeEnabled", False, Scope.CHANNEL, "Whether the model may run other plugins' commands, as the asker."
)
why_days = section.setting(
    "whyDays", 7, Scope.GLOBAL, "Days for which a reply's account, or a refused picture's prompt, is kept.", positive
)
