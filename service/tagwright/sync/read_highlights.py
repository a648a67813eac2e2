"""Finding the papers on which people's highlights may have changed, and taking those in."""

from tagwright.domain.highlights import named_fields, take_in_highlights
from tagwright.domain.review import Review
from tagwright.store import papers
from tagwright.store.database import Database
from tagwright.store.states import editing
from tagwright_connector.client import ZoteroClient
from tagwright_connector.items import Highlight, Snapshot


def changed_highlights(
    db: Database, client: ZoteroClient, review: Review, snapshot: Snapshot
) -> dict[str, list[Highlight]]:
    """By item key, all the highlights of each paper where they may have changed. Call it before `take_in`.

    A highlight does not change its paper's item, and reading every file's at each pass would be slow. So Zotero is
    asked which changed since the last pass. Before version 10 it cannot tell, and a change of tags prompts a look.
    """
    with_file = {key: item for key, item in snapshot.items.items() if item.attachments}
    moved = snapshot.library_version != review.library_version
    if not with_file or (snapshot.server_id and not moved):
        return {}
    known = papers.tags_and_highlights(db, review.id)
    since = review.library_version if (review.library_version or 0) < snapshot.library_version else None
    annotated = client.annotated_since(since or 0) if moved else set()
    in_use = {key for _, keys in known.values() for key in keys}
    gone = in_use - client.annotation_keys() if moved and in_use else set()
    found = {}
    for key, item in with_file.items():
        seen, keys = known.get(key, (None, set()))
        entered_later = seen is None and review.library_version is not None
        retagged = seen is not None and seen != item.tags
        if entered_later or retagged or keys & gone or any(each.key in annotated for each in item.attachments):
            highlights = [each for attachment in item.attachments for each in client.highlights(attachment.key)]
            if keys or any(named_fields(review, each) for each in highlights):
                found[key] = highlights
    return found


def record_highlights(db: Database, review: Review, found: dict[str, list[Highlight]]) -> int:
    """Takes the highlights in, and returns the number of verdicts that they gave."""
    verdicts = 0
    for key, highlights in found.items():
        if paper := papers.find(db, review.id, key):
            with editing(db, review, paper.id) as ledger:
                take_in_highlights(ledger, highlights)
                verdicts += len(ledger.recorded)
    return verdicts
