"""Engines turn papers into suggestions."""
