"""What joins requests: "and", "then", a time, a reason or a second thought."""
