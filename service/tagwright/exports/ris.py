"""A screening review's records as RIS, for a reference manager that fetches their full texts."""

from pathlib import Path

from tagwright.domain.review import Review
from tagwright.domain.screening import OUTCOME_WORDS, Outcome
from tagwright.errors import Conflict
from tagwright.store import papers, records, standings
from tagwright.store.database import Database
from tagwright_core.files import save_atomically
from tagwright_core.search_results.tagged import ris_text


def export_ris(db: Database, review: Review, path: Path, outcome: Outcome = "included") -> int:
    """Writes the records with that outcome, each with a note of its key and reason, and returns their number."""
    if review.library:
        raise Conflict(
            f"The records of '{review.name}' are whole only in Zotero: select them by tag, and export there."
        )
    if not (chosen := standings.ids(db, review.id, outcome)):
        raise Conflict(f"No record is {OUTCOME_WORDS[outcome]}, so there is nothing to export.")
    keys = {paper.id: paper.key for paper in papers.known(db, review.id)}

    def note(paper_id: int) -> str:
        reason = standings.get(db, paper_id)["reason"] if outcome != "duplicate" else ""
        return f"{review.name}, {keys[paper_id]}: {OUTCOME_WORDS[outcome]}{f' ({reason})' if reason else ''}"

    text = ris_text((record, note(paper_id)) for paper_id, record in records.of_review(db, review.id, chosen))
    save_atomically(path, text.encode(errors="replace"))
    return len(chosen)
