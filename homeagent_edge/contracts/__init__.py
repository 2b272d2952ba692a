"""The protocols and structs through which the hub's parts meet. `sdk` exports the public ones."""
