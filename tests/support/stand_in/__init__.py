"""A stand-in for Zotero's local and Web APIs, with a person at the keyboard and faults on demand."""

from support.stand_in.zotero import StandInZotero

__all__ = ["StandInZotero"]
