"""Settings of the SD card appliance that need its root helper."""
