"""The turn: from a question to its answer, through the model and its tools."""
