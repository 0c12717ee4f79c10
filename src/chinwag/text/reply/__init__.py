"""Turns a model's text into lines that are safe to send to IRC. No I/O."""
