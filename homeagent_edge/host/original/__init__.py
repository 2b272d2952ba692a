"""The adapter for the original HomeAgent: its wire protocol, call names, records and routes."""
