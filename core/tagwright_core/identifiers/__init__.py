"""What names a paper: its DOI, its authors and year, and its first page."""
