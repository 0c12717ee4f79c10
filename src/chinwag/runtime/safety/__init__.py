"""Checks on what a model says and on the calls that it proposes."""
