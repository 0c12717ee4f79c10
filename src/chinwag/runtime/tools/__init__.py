"""A turn's tools: which are offered, how a model's calls are read, and how they are run."""
