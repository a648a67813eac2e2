"""Evidence highlights in the PDF. One that a person has changed or deleted stays as they left it."""

from collections.abc import Collection
from dataclasses import dataclass

from tagwright.domain.paper_state import PaperState
from tagwright.domain.quotes import with_own
from tagwright.store import journal
from tagwright.store.database import Database
from tagwright.store.journal import Entry, HighlightWrite
from tagwright.sync.write_notes import trash
from tagwright_connector.client import ZoteroClient
from tagwright_core.paper import Place

_COLOR = "#aaaaaa"  # Zotero's grey, which people rarely choose for their own


@dataclass(frozen=True)
class Wanted:
    write: HighlightWrite
    place: Place


def wanted_highlights(state: PaperState) -> list[Wanted]:
    """The first quote of each label on the paper; labels that share a quote share a highlight."""
    if (record := state.coding) is None or not record.reading.attachment_key:
        return []
    comments: dict[tuple[str, Place], list[str]] = {}
    for field in state.fields.values():
        shown = state.labels(field) | state.suggestions(field)
        for value, evidence in state.evidence_in_view(field).items():
            ruled = state.quotes_on(
                field, value
            )  # a person's own quote needs no highlight, and a rejected one gets none
            quote = (
                None
                if any(not each.rejected for each in ruled)
                else next(iter(with_own(evidence.evidence, ruled)[0]), None)
            )
            # The places of a quote from an earlier file mean nothing in this one.
            if quote and value in shown and quote.text_version == record.text_version:
                for place in quote.places:
                    comments.setdefault((quote.quote, place), []).append(f"{field.name}: {shown[value]}")
    key = record.reading.attachment_key
    return [
        Wanted(HighlightWrite(attachment_key=key, page=place.page, text=quote, comment=_comment(labels)), place)
        for (quote, place), labels in comments.items()
    ]


def write_highlights(db: Database, client: ZoteroClient, state: PaperState, wanted: list[Wanted]) -> int:
    """Makes our highlights equal `wanted`, and returns the number of writes."""
    paper_id = state.paper.id
    tag = state.convention.highlight_tag
    _recover(db, client, paper_id, tag)
    writes = 0
    made = journal.entries(db, paper_id, HighlightWrite, "done")
    for each in wanted:
        if all(_spot(entry.write) != _spot(each.write) for entry in made):
            write = each.write
            entry_id = journal.begin(db, paper_id, write)
            with journal.sending(db, entry_id):
                stored = client.create_highlight(
                    write.attachment_key, write.text, each.place, write.comment, _COLOR, [tag]
                )
            journal.close(db, entry_id, "done", write.model_copy(update={"stored": stored}))
            writes += 1
    stale = [entry for entry in made if all(_spot(entry.write) != _spot(each.write) for each in wanted)]
    return writes + _remove(db, client, paper_id, stale)


def _remove(db: Database, client: ZoteroClient, paper_id: int, stale: Collection[Entry[HighlightWrite]]) -> int:
    present = [each for key in {entry.write.attachment_key for entry in stale} for each in client.highlights(key)]
    removed = 0
    for entry in stale:
        if entry.write.stored is not None and entry.write.stored in present:
            trash(db, client, paper_id, entry.write.stored.key)
            removed += 1
        journal.close(db, entry.id, "undone")
    return removed


def _recover(db: Database, client: ZoteroClient, paper_id: int, tag: str) -> None:
    for entry in journal.entries(db, paper_id, HighlightWrite, "pending"):
        write = entry.write
        taken = {each.write.stored.key for each in journal.entries(db, paper_id, HighlightWrite) if each.write.stored}
        found = [
            each
            for each in client.highlights(write.attachment_key)
            if (each.text, each.comment) == (write.text, write.comment) and tag in each.tags and each.key not in taken
        ]
        stored = write.model_copy(update={"stored": found[0] if found else None})
        journal.close(db, entry.id, "done" if found else "superseded", stored)


def _spot(write: HighlightWrite) -> tuple[str, int, str]:
    return write.attachment_key, write.page, write.text


def _comment(labels: list[str]) -> str:
    # Zotero reads a few HTML tags in comments; a zero-width space keeps a label's "<b>" as text.
    return "\n".join(["Found by Tagwright as evidence for", *labels]).replace("<", "<\u200b")
