"""The papers of a review, a line each."""

import json

from pydantic import BaseModel

from tagwright.store import blind
from tagwright.store.reviews import Review
from tagwright.workspace import Workspace
from tagwright_connector.tags import Status

_BLIND_EVERY = 3


class PaperLine(BaseModel):
    id: int
    key: str
    title: str
    status: Status | None
    begun: bool


def paper_lines(workspace: Workspace, review: Review, key: str | None, limit: int, offset: int) -> list[PaperLine]:
    rows = workspace.db.execute(
        """SELECT id, key, title, status, begun FROM papers WHERE review_id = ? AND present AND key = coalesce(?, key)
           ORDER BY id LIMIT ? OFFSET ?""",
        review.id,
        key,
        limit,
        offset,
    )
    return [PaperLine(**row) for row in rows]


def next_paper(workspace: Workspace, review: Review, skip: list[int]) -> int | None:
    """The paper most worth checking: of those waiting, the one that the engine is least sure of.

    Blind papers take turns with the others, and how sure the engine is of them plays no part.
    """
    db = workspace.db
    sample = blind.sample(db, review.id)
    waiting = """FROM papers JOIN codings ON codings.id = coding_id WHERE review_id = ? AND present
                 AND status != 'checked' AND papers.id NOT IN (SELECT paper_id FROM held_papers)
                 AND papers.id NOT IN (SELECT value FROM json_each(?))"""
    withheld = "papers.id IN (SELECT paper_id FROM blind_papers WHERE verdicts_while_blind IS NULL)"
    choices = [f"AND NOT {withheld} ORDER BY doubt DESC, papers.id", f"AND {withheld} ORDER BY papers.id"]
    if sample and not (skip and skip[-1] in sample):
        sql = "SELECT count(*) FROM papers WHERE review_id = ? AND status = 'checked'"
        coded_blind = sum(verdicts is not None for verdicts in sample.values())
        if db.execute(sql, review.id).fetchone()[0] >= _BLIND_EVERY * coded_blind:
            choices.reverse()
    for choice in choices:
        if row := db.execute(f"SELECT papers.id {waiting} {choice} LIMIT 1", review.id, json.dumps(skip)).fetchone():
            return int(row[0])
    return None
