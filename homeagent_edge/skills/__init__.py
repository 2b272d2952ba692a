"""What a household asks for: rules, timers, lists, scenes and history, a plugin each."""
