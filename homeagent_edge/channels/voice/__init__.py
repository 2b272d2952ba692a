"""Voice: from a wake word to a spoken answer."""
