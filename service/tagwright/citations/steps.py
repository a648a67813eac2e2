"""Which step of a draft comes next. What is still empty in its file decides."""

from dataclasses import dataclass
from typing import Literal

from tagwright.citations.draft import has_model, write_paragraphs, write_spans
from tagwright.citations.draft_file import DraftFile
from tagwright.citations.draft_note import draft_blocks, save_draft
from tagwright.domain.review import Review
from tagwright.workspace import Workspace
from tagwright_connector.notes import Block


@dataclass(frozen=True)
class Step:
    name: Literal["spans", "paragraphs", "quotes", "note"]
    blocks: list[Block]
    remarks: list[str]
    saved_as: str | None = None


def advance(workspace: Workspace, review: Review, file: DraftFile, is_new: bool, finish: bool) -> Step:
    unwritten = [group for group in file.draft.groups if not group.paragraph]
    remarks: list[str] = []
    if unwritten and has_model(workspace):
        if not all(span.text for group in unwritten for span in group.spans):
            remarks += write_spans(workspace, review, file)
            if not finish:
                return Step("spans", _span_blocks(file), remarks)
        remarks += write_paragraphs(workspace, review, file)
        if not finish:
            return Step("paragraphs", draft_blocks(workspace, review, file), remarks)
    elif unwritten:
        remarks.append("No language model is configured, so the draft quotes the collected spans.")
        if is_new and not finish:
            return Step("quotes", draft_blocks(workspace, review, file), remarks)
    blocks = draft_blocks(workspace, review, file)
    return Step("note", blocks, remarks, save_draft(workspace, review, file, blocks))


def _span_blocks(file: DraftFile) -> list[Block]:
    blocks = []
    for group in file.draft.groups:
        blocks += [Block("h2", [group.name])] if group.name else []
        blocks += [Block("p", [span.text]) for span in group.spans]
    return blocks
