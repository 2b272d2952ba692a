"""The hub as a process: which version runs, what systemd is told, and crashes."""
