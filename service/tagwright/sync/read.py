"""Getting the best text there is for each queued paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tagwright.domain.codings import Reading
from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.sources.base import main_attachment
from tagwright.store import codings, papers
from tagwright.store.database import Database
from tagwright.store.queue import Job
from tagwright.sync.backlog import Backlog
from tagwright.sync.read_files import read_files
from tagwright.workspace import Workspace
from tagwright_connector.errors import ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.items import Attachment, Item
from tagwright_core.engines.base import Failure
from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper


@dataclass(frozen=True)
class Text:
    job: Job
    paper: Paper
    reading: Reading
    awaits_file: bool = False  # Zotero lists a file that could not be fetched


def read(workspace: Workspace, review: Review, jobs: Sequence[Job], backlog: Backlog) -> Iterator[Text | Failure]:
    """Yields a text or a failure for each job."""
    source = workspace.source(review)
    files: list[tuple[Job, Item, Attachment, Path]] = []
    for job in jobs:
        paper = papers.get(workspace.db, job.paper_id)
        try:
            item = source.item(paper.key)
            attachment = main_attachment(item, paper.chosen_attachment) if item else None
            path = source.file(item, attachment) if item and attachment else None
        except (ZoteroUnavailable, ZoteroRefused):
            raise
        except ZoteroError as error:
            yield Failure(str(paper.id), str(error))
            continue
        if item is None:
            yield Failure(str(paper.id), "It is no longer there.")
        elif attachment and path:
            files.append((job, item, attachment, path))
        else:
            text, reading = _without_file(workspace.db, paper, item)
            yield Text(job, text, reading, awaits_file=bool(attachment and attachment.file_version))
    paths = [path for *_, path in files]
    backlog.read(paths)
    results = read_files(workspace, paths)
    for (job, item, attachment, _), (_, result) in zip(files, results, strict=True):
        filename = attachment.filename or attachment.title
        if isinstance(result, ReadError) and not item.abstract:
            yield Failure(str(job.paper_id), str(result))  # a title or a file's name is nothing to suggest labels from
            continue
        if isinstance(result, ReadError):
            yield Text(job, _abstract_only(job.paper_id, item), Reading(source="abstract", error=str(result)))
            continue
        # A catalogue's title is surer than one found on the page; a file's name is not.
        title = (item.title if source.has_catalogue else result.title) or result.title or item.title
        text = replace(result, id=str(job.paper_id), title=title, abstract=result.abstract or item.abstract)
        yield Text(
            job,
            text,
            Reading(source=text.source, attachment_key=attachment.key, filename=filename, warnings=text.warnings),
        )


def _without_file(db: Database, paper: PaperRecord, item: Item) -> tuple[Paper, Reading]:
    """The text read earlier, if the file has gone since; else the title and abstract."""
    earlier = codings.text(db, paper.id)
    if earlier and paper.coding_id and earlier.source != "abstract":
        return earlier, codings.reading(db, paper.coding_id)
    return _abstract_only(paper.id, item), Reading(source="abstract")


def _abstract_only(paper_id: int, item: Item) -> Paper:
    return Paper(str(paper_id), item.title, item.abstract, source="abstract")
