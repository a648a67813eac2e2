"""A paper's own file and its supplements, for a person to look at."""

from dataclasses import dataclass
from pathlib import Path

from tagwright.errors import NotFound
from tagwright.sources.base import file_digest, main_attachment
from tagwright.store import codings, papers, queue, reviews
from tagwright.workspace import Workspace


@dataclass(frozen=True)
class PaperFile:
    name: str
    path: Path
    is_pdf: bool
    as_read: bool = False  # the places of the paper's quotes are places in this file


def paper_files(workspace: Workspace, paper_id: int) -> list[PaperFile]:
    """The file that was read comes first. Raises NotFound, with the reason, if there is none."""
    paper = papers.get(workspace.db, paper_id)
    source = workspace.source(reviews.get(workspace.db, paper.review_id))
    was_read = codings.reading(workspace.db, paper.coding_id).attachment_key if paper.coding_id else ""
    if (item := source.item(paper.key)) is None:
        raise NotFound("This paper's file is no longer there.")
    if (main := main_attachment(item, was_read or paper.chosen_attachment)) is None:
        raise NotFound("This paper has no PDF.")
    unchanged = file_digest(main) == paper.input_digest
    if not (unchanged or paper.present or source.has_catalogue):  # another paper may have taken its file's name
        raise NotFound("This paper's file is no longer there.")
    if (path := source.file(item, main)) is None:
        raise NotFound("Zotero lists a file for this paper, but does not have it here. Open it in Zotero once.")
    job = queue.get(workspace.db, paper.id)
    as_read = unchanged and main.key == was_read and not (job and job.reason == "changed")
    files = [PaperFile(main.filename or main.title, path, _is_pdf(path), as_read)]
    return files + [PaperFile(name, other, _is_pdf(other)) for name, other in source.supplements(item, main)]


def _is_pdf(path: Path) -> bool:
    """By its name or its first bytes, so that a damaged PDF is called damaged and a misnamed one is shown."""
    if path.suffix.lower() == ".pdf":
        return True
    try:
        with path.open("rb") as file:
            return b"%PDF-" in file.read(1024)
    except OSError:
        return False
