"""Screening titles and abstracts: taking records in, their order, when to stop, and the counts for the report."""
