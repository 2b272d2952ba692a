"""The hub's handlers for the SDK calls that plugins make."""
