"""Screening: which record to show next, and when it is safe to stop."""
