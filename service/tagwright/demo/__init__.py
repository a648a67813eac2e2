"""The demo: the whole loop on a folder review, with no Zotero."""
