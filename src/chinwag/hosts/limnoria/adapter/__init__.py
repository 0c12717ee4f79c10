"""The `Host` protocols, implemented on Limnoria."""
