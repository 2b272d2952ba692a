"""What is behind `sdk.http`."""
