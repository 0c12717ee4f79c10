"""From a model's text to lines that are safe on the wire. No I/O."""
