"""The calculator's arithmetic, which runs in a child process.

Its modules import one another relatively and import nothing else of chinwag's, so that `start.py` can load them without
the bot.
"""
