"""Which untouched papers are due for new suggestions."""

from collections.abc import Iterable, Sequence

from tagwright.domain.review import Review
from tagwright.engines.base import Choice
from tagwright.engines.language import LanguageModels
from tagwright.store import audits, codings, freshness, papers, queue, reviews
from tagwright.store.database import Database
from tagwright.store.freshness import Basis
from tagwright.sync import learn
from tagwright.sync.audits import note_void_audits
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Example
from tagwright_core.paper import Paper


def basis_of(review: Review, choice: Choice, examples: Sequence[Example], threshold: float) -> Basis:
    return Basis(
        choice.maker, digest(review.scheme.version, choice.identity, threshold, learn.examples_digest(examples))
    )


def queue_refresh(workspace: Workspace, review: Review) -> int:
    """Queues the untouched papers whose suggestions predate what has been learnt. Returns their number."""
    db, choice = workspace.db, workspace.engines.choices(review)[0]
    now = basis_of(review, choice, learn.examples(workspace.db, review), workspace.config.reviews.threshold)
    # What a model since disconnected suggested was paid for, and is likely better than the quick engine's.
    kept = () if workspace.engines.language.of_review(review) else ("connected",)
    note_void_audits(workspace, review)
    with db.transaction():
        bases = freshness.untouched(db, review.id).items()
        stale = [paper_id for paper_id, then in bases if then.digest != now.digest and then.maker not in kept]
        stale = [paper_id for paper_id in stale if not audits.is_frozen(db, paper_id)]
        _queue(db, stale)
        reviews.update(db, review.id, refreshed_at=workspace.now())
    return len(stale)


def keep_earlier_answers(db: Database, review: Review, language: LanguageModels, texts: Iterable[Paper]) -> None:
    """Counts what the connected model answered before answers were kept, so that an upgrade pays for nothing twice."""
    if (connected := language.connected()) is None or (llm := language.configured()) is None:
        return
    for text in texts:
        if (basis := freshness.of_paper(db, int(text.id))) is None or basis.maker:
            continue
        coding_id = papers.get(db, int(text.id)).coding_id
        if coding_id is None or codings.scheme_version(db, coding_id) != review.scheme.version:
            continue
        record = codings.get(db, review, coding_id)
        own = record.coding.model == connected.name and record.coding.fields  # a blind paper's are withheld
        if own and record.text_version == text.text_version and llm.engine.lacks(text, review.scheme):
            llm.engine.keep(text, review.scheme, review.scheme.fields, record.coding)


def awaiting_model(db: Database, review_id: int) -> list[int]:
    """The untouched papers that the quick engine coded while the language model was away."""
    return [each for each in freshness.made_by(db, review_id, "away") if not audits.is_frozen(db, each)]


def try_model_again(db: Database, review_id: int) -> None:
    """Queues one of them, so that finding the model still away costs little."""
    _queue(db, awaiting_model(db, review_id)[:1])


def model_is_back(db: Database, review_id: int) -> None:
    with db.transaction():
        _queue(db, awaiting_model(db, review_id))
        freshness.queue_now(db, review_id)


def _queue(db: Database, paper_ids: Iterable[int]) -> None:
    for paper_id in paper_ids:
        queue.put(db, paper_id, "refresh")
