"""Pictures and video: what drawing, memes, stories and animation share."""
