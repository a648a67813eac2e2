"""Which model answers for a review, and how it is reached."""
