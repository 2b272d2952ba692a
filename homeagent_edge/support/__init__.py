"""General plumbing: errors, parsing, files, archives, downloads and child processes."""
