"""Audited acceptance: checking a random sample of sure suggestions, so that the others can be accepted unchecked."""
