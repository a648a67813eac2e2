"""The mappings that imports were given, each with the headers of its file."""

import json

from tagwright.store.database import Database


def remember(db: Database, review_id: int, headers: set[str], body: str) -> None:
    db.execute(
        "INSERT OR REPLACE INTO import_mappings (review_id, headers, body) VALUES (?, ?, ?)",
        review_id,
        json.dumps(sorted(headers)),
        body,
    )


def of_review(db: Database, review_id: int) -> list[tuple[set[str], str]]:
    """The review's mappings with their headers, newest first."""
    rows = db.execute("SELECT headers, body FROM import_mappings WHERE review_id = ? ORDER BY id DESC", review_id)
    return [(set(json.loads(row["headers"])), row["body"]) for row in rows]
