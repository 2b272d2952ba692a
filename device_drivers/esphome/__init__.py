"""ESPHome devices, through their native API."""
