"""The whole hub under mixed traffic and faults, with a checker kept outside it."""
