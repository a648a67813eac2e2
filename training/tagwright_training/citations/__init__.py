"""Training the citation tagger."""
