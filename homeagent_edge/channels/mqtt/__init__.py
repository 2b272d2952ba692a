"""The connection to the MQTT broker, and the `homeagent/` topics."""
