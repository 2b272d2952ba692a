"""Models what is hard about devices once, between every driver and the hub."""
