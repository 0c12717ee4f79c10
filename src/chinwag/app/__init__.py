"""Joins the runtime and the features into one engine with a home."""
