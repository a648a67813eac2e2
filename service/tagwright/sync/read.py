"""Getting the best text there is for each queued paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tagwright.domain.codings import Reading
from tagwright.domain.review import Review
from tagwright.sources.base import main_attachment
from tagwright.store import codings, papers
from tagwright.store.database import Database
from tagwright.store.queue import Job
from tagwright.sync.backlog import Backlog
from tagwright.sync.kept_texts import KeptText, kept_text
from tagwright.sync.read_files import read_files
from tagwright.workspace import Workspace
from tagwright_connector.errors import ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.items import Attachment, Item
from tagwright_core.engines.base import Failure
from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper
from tagwright_core.reading import cache
from tagwright_core.reading.earlier import placed_as_in
from tagwright_core.reading.supplements import with_supplements


@dataclass(frozen=True)
class Text:
    job: Job
    paper: Paper
    reading: Reading
    awaits_file: bool = False  # Zotero lists a file that could not be fetched


@dataclass(frozen=True)
class _File:
    job: Job
    item: Item
    attachment: Attachment
    path: Path
    supplements: Sequence[tuple[str, Path]]
    kept: KeptText | None


def read(workspace: Workspace, review: Review, jobs: Sequence[Job], backlog: Backlog) -> Iterator[Text | Failure]:
    """Yields a text or a failure for each job."""
    source = workspace.source(review)
    files: list[_File] = []
    for job in jobs:
        paper = papers.inputs(workspace.db, job.paper_id)
        try:
            item = source.item(paper.key)
            attachment = main_attachment(item, paper.chosen_attachment) if item and not review.screening else None
            path = source.file(item, attachment) if item and attachment else None
            wanted = path and review.scheme.appendices
            supplements = source.supplements(item, attachment) if item and attachment and wanted else []
        except (ZoteroUnavailable, ZoteroRefused):
            raise
        except ZoteroError as error:
            yield Failure(str(paper.id), str(error))
            continue
        if item is None:
            yield Failure(str(paper.id), "It is no longer there.")
        elif attachment and path:
            file = _File(job, item, attachment, path, supplements, kept_text(workspace, review, job, attachment, path))
            if file.kept and file.kept.placed:
                yield _text(file, file.kept.paper, source.has_catalogue)
            else:
                files.append(file)
        else:
            text, reading = _without_file(workspace.db, paper, item)
            yield Text(job, text, reading, awaits_file=bool(attachment and attachment.file_version))
    paths = [file.path for file in files]
    backlog.read(paths)
    for file, (_, result) in zip(files, read_files(workspace, paths), strict=True):
        if file.kept:
            kept = file.kept.paper
            yield _text(
                file, kept if isinstance(result, ReadError) else placed_as_in(kept, result), source.has_catalogue
            )
        elif not isinstance(result, ReadError):
            others = read_files(workspace, [path for _, path in file.supplements])
            named = [(name, other) for (name, _), (_, other) in zip(file.supplements, others, strict=True)]
            yield _text(file, with_supplements(result, named), source.has_catalogue)
        elif file.item.abstract:
            reading = Reading(source="abstract", error=str(result))
            yield Text(file.job, _abstract_only(file.job.paper_id, file.item), reading)
        else:
            yield Failure(str(file.job.paper_id), str(result))  # a title or a file's name is nothing to go by


def _text(file: _File, paper: Paper, has_catalogue: bool) -> Text:
    item, attachment = file.item, file.attachment
    # A catalogue's title is surer than one found on the page; a file's name is not.
    title = (item.title if has_catalogue else paper.title) or paper.title or item.title
    reading = Reading(
        source=paper.source,
        attachment_key=attachment.key,
        filename=attachment.filename or attachment.title,
        warnings=file.kept.reading.warnings if file.kept else paper.warnings,
        reader=file.kept.reading.reader if file.kept else cache.READER_VERSION,
    )
    text = replace(paper, id=str(file.job.paper_id), title=title, abstract=paper.abstract or item.abstract)
    return Text(file.job, text, reading)


def _without_file(db: Database, paper: papers.Inputs, item: Item) -> tuple[Paper, Reading]:
    """The text read earlier, if the file has gone since; else the title and abstract."""
    earlier = codings.text(db, paper.id)
    if earlier and paper.coding_id and earlier.source != "abstract":
        return earlier, codings.reading(db, paper.coding_id)
    return _abstract_only(paper.id, item), Reading(source="abstract")


def _abstract_only(paper_id: int, item: Item) -> Paper:
    return Paper(str(paper_id), item.title, item.abstract, source="abstract")
