"""The store, the loop, the HTTP API and the command line."""
