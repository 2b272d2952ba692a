"""Installing plugins by URL, path, upload or name."""
