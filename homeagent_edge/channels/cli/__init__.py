"""The terminal: a Unix socket in the data folder, and the commands that use it."""
