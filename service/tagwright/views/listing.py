"""The papers of a review, a line each."""

from pydantic import BaseModel

from tagwright.store.reviews import Review
from tagwright.workspace import Workspace
from tagwright_connector.tags import Status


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
    """The paper most worth checking: of those waiting, the one that the engine is least sure of."""
    rows = workspace.db.execute(
        """SELECT papers.id FROM papers JOIN codings ON codings.id = coding_id
           WHERE review_id = ? AND present AND status != 'checked'
           AND papers.id NOT IN (SELECT paper_id FROM held_papers) ORDER BY doubt DESC, papers.id LIMIT ?""",
        review.id,
        len(skip) + 1,
    )
    return next((row["id"] for row in rows.fetchall() if row["id"] not in skip), None)
