"""The sheets that give each audit's bound and its sample."""

from collections.abc import Iterator, Sequence

from tagwright.domain.audits import name_of
from tagwright.domain.review import Review
from tagwright.reviews.auditing.certificates import Certificate, certificates, revised_draws
from tagwright.store import papers
from tagwright.store.database import Database
from tagwright_core.sheets import Cell, Sheet

AUDIT_MEANINGS = {
    "audits": "Each audit whose acceptance stands: its sample, and the least precision of what it accepted.",
    "audit draws": "The suggestions that each audit covers, in the order drawn, and what became of each.",
}
_AUDITS = (
    "audit",
    "date",
    "models",
    "target",
    "confidence",
    "threshold",
    "suggestions",
    "sample",
    "wrong",
    "unanswered",
    "accepted",
    "bound",
    "void",
    "statement",
)
_DRAWS = ("audit", "draw", "paper", "suggestion", "score", "in sample", "outcome")
_OUTCOMES = {"right": "right", "wrong": "wrong", "open": "accepted unchecked", "lost": "unanswered"}


def audit_sheets(db: Database, review: Review) -> list[Sheet]:
    if not (found := certificates(db, review).certificates):
        return []
    draws = [row for each in found for row in _draws(db, review, each)]
    return [Sheet("audits", _AUDITS, list(map(_audit, found))), Sheet("audit draws", _DRAWS, draws, widths={3: 40})]


def _audit(each: Certificate) -> Sequence[Cell]:
    bound = each.bound
    about = each.audit, str(each.accepted_on), "; ".join(each.models), each.precision, each.confidence
    counts = bound.suggestions, bound.sample, bound.wrong, bound.unanswered, bound.left
    return (*about, bound.threshold, *counts, bound.precision if each.claimed else None, each.void, each.text)


def _draws(db: Database, review: Review, certificate: Certificate) -> Iterator[Sequence[Cell]]:
    bound, fields = certificate.bound, {field.id: field for field in review.scheme.fields}
    covered = (each for each in revised_draws(db, review, certificate.audit) if each.score >= bound.threshold)
    for number, draw in enumerate(covered, 1):
        field = fields.get(draw.value.field_id)
        name = f"{field.name}: {name_of(field, draw)}" if field else f"{draw.value.field_id}: {draw.label}"
        about = papers.get(db, draw.paper_id).key, name, round(draw.score, 3), "yes" if number <= bound.sample else "no"
        yield (certificate.audit, number, *about, _OUTCOMES[draw.answer])
