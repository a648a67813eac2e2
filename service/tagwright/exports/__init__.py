"""A review's results out: tables, and the methods text."""
