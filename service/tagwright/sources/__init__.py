"""Where a review's papers come from: a Zotero collection or a folder."""
