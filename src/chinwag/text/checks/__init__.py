"""What a reply says about the bot, for the guards and the history's filters."""
