"""A paper keeps the text that it was coded from when the reader changes, until its file does or a person asks.

Otherwise an upgrade would move its quotes and highlights, and a language model would be paid for it again.
"""

from dataclasses import dataclass
from pathlib import Path

from tagwright.domain.codings import Reading
from tagwright.domain.review import Review
from tagwright.store import codings, papers
from tagwright.store.queue import Job
from tagwright.sync.read_files import read_earlier
from tagwright.workspace import Workspace
from tagwright_connector.items import Attachment
from tagwright_core.paper import Paper
from tagwright_core.reading import cache


@dataclass(frozen=True)
class KeptText:
    paper: Paper
    reading: Reading
    placed: bool  # whether it has its word boxes


def kept_text(workspace: Workspace, review: Review, job: Job, attachment: Attachment, path: Path) -> KeptText | None:
    """None if the present reader's text is to be used."""
    db, coding_id = workspace.db, papers.inputs(workspace.db, job.paper_id).coding_id
    if coding_id is None:
        return None
    reading = codings.reading(db, coding_id)
    if (
        reading.reader >= cache.READER_VERSION
        or reading.source == "abstract"
        or reading.attachment_key != attachment.key
    ):
        return None
    if job.reason == "requested" and codings.scheme_version(db, coding_id) == review.scheme.version:
        return None  # by a person, and not by a change of scheme
    if (stored := codings.text(db, job.paper_id)) is None:
        return None
    for earlier in read_earlier(workspace, path, reading.reader):
        if earlier.sections == stored.sections:
            return KeptText(earlier, reading, placed=True)
    # Without the cache, only a refresh is sure to be of the same file.
    return KeptText(stored, reading, placed=False) if job.reason == "refresh" else None
