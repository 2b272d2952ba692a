"""The time anywhere, dates, holidays, sunrise and sunset."""
