"""Admits each request and runs its command."""
