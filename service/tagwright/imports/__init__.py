"""Earlier coding in, from spreadsheets and tags."""
