"""Open values: their synonyms, and the table of standard labels with the names behind them."""
