"""Records what every device reports, compactly, and answers questions about it."""
