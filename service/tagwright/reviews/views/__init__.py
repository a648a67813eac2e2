"""What the command line, the API and its clients are shown."""
