"""Device drivers, a folder each. They import only the public SDK, as anyone's driver can."""
