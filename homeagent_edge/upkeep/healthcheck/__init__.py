"""A regular self-check of the database, the disk, plugins, tools and devices."""
