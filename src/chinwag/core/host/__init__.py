"""The protocols that a host implements for the engine."""
