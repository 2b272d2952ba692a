"""The HTTP server: the page, signing in, server-sent events and the OpenAI-style routes."""
