"""What a feature is written with: its declarations, its tools, and the call that they are handed."""
