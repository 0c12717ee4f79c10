"""The five plugins that Limnoria loads."""
