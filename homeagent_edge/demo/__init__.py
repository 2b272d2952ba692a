"""A simulated home behind the real drivers, for `homeagent run --demo`."""
