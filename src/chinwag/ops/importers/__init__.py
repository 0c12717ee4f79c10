"""`chinwag import`: other bots' data and settings. See docs/from-vibebot.md and docs/from-burlybot.md."""
