"""SQLite: one module per kind of record."""
