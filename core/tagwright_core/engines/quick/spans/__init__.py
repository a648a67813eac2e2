"""Numbers and texts, picked from the paper itself: candidates are ranked by their context."""
