"""Routes that hand out a review's tables, its methods text, and a second coder's workbook."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from tagwright.coders.workbook import hand_out
from tagwright.exports.layouts import ExportLayout, export, unchecked_values
from tagwright.exports.methods_report import Facts, gather, methods_text
from tagwright.store import reviews
from tagwright.web.api.files import Download, download
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright.wording import counted

router = Router()


class ExportQuery(BaseModel, extra="forbid"):
    format: Literal["xlsx", "csv", "tsv", "jsonl"] = "xlsx"
    layout: ExportLayout | None = Field(None, description="By default wide for xlsx, and long for the others.")
    suggestions: bool = Field(False, description="In the results, let unchecked values stand in for missing ones.")


class Methods(BaseModel):
    text: str
    facts: Facts


class WorkbookRequest(BaseModel, extra="forbid"):
    coder: str = Field(max_length=200, description="Who is to fill it in.")
    size: int | None = Field(None, ge=1, description="How many papers; by default the blind sample, or else a fifth.")


@router.route("GET", "/reviews/{review_id}/export")
def download_export(service: Service, review_id: int, query: ExportQuery) -> Download:
    """The review's coding with a data dictionary: a workbook, or a zip file of tables in another format."""
    review = reviews.get(service.workspace.db, review_id)

    def write(path: Path) -> list[str]:
        exported = export(service.workspace, review, path, query.layout, query.suggestions)
        notes = [f"It has {counted(exported.papers, 'paper')}."]
        if unchecked := unchecked_values(exported):
            fate = "left out" if query.layout == "results" and not query.suggestions else "marked as such"
            notes.append(f"Values that no person has checked, {fate}: {unchecked}.")
        return [*notes, *exported.warnings]

    return download(f"{review.name}{f' {query.layout}' if query.layout else ''}.{query.format}", write)


@router.route("GET", "/reviews/{review_id}/report")
def get_report(service: Service, review_id: int) -> Methods:
    """The methods text, and every figure behind it."""
    facts = gather(
        service.workspace.db, reviews.get(service.workspace.db, review_id), service.workspace.engines.language.log
    )
    return Methods(text=methods_text(facts), facts=facts)


@router.route("POST", "/reviews/{review_id}/workbook")
def hand_out_workbook(service: Service, review_id: int, body: WorkbookRequest) -> Download:
    """A workbook of random papers for a second coder, with no answers. The same coder gets the same papers again."""
    db = service.workspace.db
    review = reviews.get(db, review_id)
    return download(
        f"{review.name[:30]} for {body.coder[:30]}.xlsx",
        lambda path: [f"It has {counted(hand_out(db, review, body.coder, path, body.size), 'paper')}."],
    )
