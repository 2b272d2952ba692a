"""Audio transports: Hermes over MQTT, Wyoming satellites, and the hub's own sound card."""
