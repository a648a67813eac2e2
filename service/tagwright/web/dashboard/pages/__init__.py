"""A module for each group of pages. They only show; whatever changes something goes through the API."""
