"""A finished draft as a note: the model's paragraphs, or without a model the collected spans as quotes."""

from collections.abc import Iterator, Mapping
from itertools import count

from tagwright.citations.collect import library_works
from tagwright.citations.draft import record_of
from tagwright.citations.draft_file import Draft, DraftFile
from tagwright.citations.findings import load_findings
from tagwright.citations.note_content import quotation, work_link
from tagwright.citations.notes import keep_note, require_running
from tagwright.domain.review import Review
from tagwright.errors import Conflict, NotFound
from tagwright.store import blind, reviews
from tagwright.workspace import Workspace
from tagwright_connector.notes import Block, Link, render_blocks
from tagwright_core.citations.drafting import HANDLES, handles_in
from tagwright_core.citations.works import Work

_MOST_QUOTES = 5  # for each paper


def draft_blocks(workspace: Workspace, review: Review, file: DraftFile) -> list[Block]:
    draft, library = file.draft, library_works(workspace, review)
    records = {handle: record_of(workspace, review, paper) for handle, paper in draft.papers.items()}
    works = {handle: library.get(each.key) or Work(each.key, each.title) for handle, each in records.items()}
    quoting = not all(group.paragraph for group in draft.groups)
    descriptions = load_findings(workspace.home, review).descriptions() if quoting else {}
    blocks = [Block("h1", [f"Machine-written draft: {file.path.stem}"]), Block("p", [_provenance(draft, quoting)])]
    cited: list[str] = []
    for group in draft.groups:
        blocks += [Block("h2", [group.name])] if group.name else []
        if group.paragraph:
            blocks.append(Block("p", list(_with_citations(group.paragraph, review, works))))
            cited += handles_in(group.paragraph)
            continue
        for span in group.spans:
            described = descriptions.get(works[span.paper].key, [])
            blocks.append(Block("p", ["On ", work_link(review, works[span.paper]), ":"]))
            blocks += [Block("p", list(_with_citations(span.text, review, works)))] if span.text else []
            for each in sorted(described, key=lambda each: each.citation.type != span.type)[:_MOST_QUOTES]:
                parts = quotation(each.citation.span).parts
                blocks.append(Block("blockquote", [*parts, ", from ", work_link(review, each.by)]))
            if not described:
                blocks.append(Block("p", ["No citation in this collection was linked to it."]))
    if cited:
        blocks.append(Block("h2", ["Papers cited"]))
        blocks += [Block("p", [work_link(review, works[handle])]) for handle in dict.fromkeys(cited)]
    return blocks


def save_draft(workspace: Workspace, review: Review, file: DraftFile, blocks: list[Block]) -> str:
    """Saves the draft as a note, or in a folder review as a file beside it, and returns where it went."""
    html = render_blocks(blocks)
    if review.library is None:
        return _save_page(file, f'<!doctype html>\n<meta charset="utf-8">\n{html}\n'.encode(errors="replace"))
    record = record_of(workspace, review, file.draft.papers[file.draft.note_on])
    if blind.withheld(workspace.db, record.id):
        raise Conflict(f"“{record.title}” is still to be coded blind: set note_on in {file.path} to another paper.")
    with workspace.exchange_lock:
        require_running(reviews.get(workspace.db, review.id))
        if (item := workspace.source(review).item(record.key)) is None:
            raise NotFound(f"“{record.title}” is no longer in Zotero: set note_on in {file.path} to another paper.")
        keep_note(workspace, review, record.id, item, f"draft: {file.path.stem}", html)
    return f"a note under “{record.title}”"


def _save_page(file: DraftFile, content: bytes) -> str:
    """Saves the page under a name that is free, and returns it."""
    names = (f"{file.path.stem}{f'-{number}' if number > 1 else ''}.html" for number in count(1))
    path = next(path for path in map(file.path.with_name, names) if not path.exists() or path.read_bytes() == content)
    path.write_bytes(content)
    return str(path)


def _provenance(draft: Draft, quoting: bool) -> str:
    written = f"Written by the language model {draft.written_by}, with any edits made in the draft's file. "
    quoted = "Tagwright gathered the quotations. They are other authors' words: attribute or rewrite them. "
    return f"{written if draft.written_by else ''}{quoted if quoting else ''}Check every statement against its paper."


def _with_citations(text: str, review: Review, works: Mapping[str, Work]) -> Iterator[str | Link]:
    done = 0
    for bracket in HANDLES.finditer(text):
        yield text[done : bracket.start()]
        for index, handle in enumerate(handles_in(bracket[0])):
            yield from ("; " if index else "(", work_link(review, works[handle], works[handle].label))
        yield ")"
        done = bracket.end()
    yield text[done:]
