"""`chinwag doctor`: checks of a home, which change nothing in it."""
