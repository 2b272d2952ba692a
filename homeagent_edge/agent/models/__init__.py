"""Language models: the sources, their wire formats, fallback and the daily cap."""
