"""Each module has a `router`."""
