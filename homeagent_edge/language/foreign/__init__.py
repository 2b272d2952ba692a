"""Basic commands in other languages. Each language is a folder with a `words.toml`."""
