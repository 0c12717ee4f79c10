"""What the bot keeps of a conversation for later turns."""
