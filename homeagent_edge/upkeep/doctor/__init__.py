"""Finding out what is wrong, and safe mode."""
