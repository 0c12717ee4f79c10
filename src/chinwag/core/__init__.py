"""What every other part shares: lines, people, places, settings, errors and the protocols of a host."""
