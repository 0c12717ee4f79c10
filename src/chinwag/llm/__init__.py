"""The one gateway to models."""
