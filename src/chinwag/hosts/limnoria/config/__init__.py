"""Limnoria's registry and files: reading, saving and reloading them."""
