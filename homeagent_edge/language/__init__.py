"""Understands household sentences with no model."""
