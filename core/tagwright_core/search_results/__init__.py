"""What a search of a bibliographic database gives: its records, the files that hold them, and their duplicates."""
