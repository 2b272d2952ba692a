"""Engines for wake word, voice activity, speech to text and text to speech: local or Wyoming."""
