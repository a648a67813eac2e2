"""Earlier coding in, from spreadsheets and tags; tables out."""
