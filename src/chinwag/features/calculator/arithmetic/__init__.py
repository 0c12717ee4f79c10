"""The calculator's arithmetic. Its process must start quickly, so it imports nothing else of chinwag's."""
