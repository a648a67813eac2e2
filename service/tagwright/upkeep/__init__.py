"""Looking after the installation: backups, starting at login, and diagnosis."""
