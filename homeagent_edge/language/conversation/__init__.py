"""Sentences about the conversation itself."""
