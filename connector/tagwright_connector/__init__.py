"""Zotero access, the tag convention, notes and highlights."""
