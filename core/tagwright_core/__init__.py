"""Schemes, papers, reading and engines. Knows nothing of Zotero or the store."""
