"""What the bot reads from one IRC network, and keeps track of there."""
