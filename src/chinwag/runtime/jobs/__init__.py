"""Work that outlives a restart."""
