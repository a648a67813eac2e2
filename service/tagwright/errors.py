"""The service's own errors; the HTTP API maps each to a status."""

from tagwright_core.errors import TagwrightError


class NotFound(TagwrightError):
    """No such review, paper, field or held change."""


class Conflict(TagwrightError):
    """The request was fine, but things have moved on or something else is in the way."""


class StorageError(TagwrightError):
    """The state folder cannot be written to: its disk is full, or it is read-only."""
