"""Names, numbers, times and small pieces of English that several parts share."""
