"""Routes that preview and record earlier coding."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from tagwright.domain.review import Review
from tagwright.home import Home
from tagwright.imports import importing
from tagwright.imports.confirming import carry_out_as_seen, preview_fingerprint
from tagwright.imports.mapping import Mapping, load_mapping
from tagwright.imports.outline import Outline, outline
from tagwright.imports.report import ImportReport
from tagwright.store import reviews
from tagwright.web.api.advice import errors_for_a_form, for_a_form
from tagwright.web.api.files import UploadId, by_name, uploaded
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright.workspace import Workspace
from tagwright_core.names import tidy
from tagwright_core.sheets import SheetError

router = Router()
_VALUES_LISTED = 200


class ImportRequest(BaseModel, extra="forbid"):
    uploads: list[UploadId] = Field([], max_length=50)
    tags: bool = Field(False, description="Read the tags that the papers carry, instead of files.")
    mapping: Mapping | None = Field(None, description="As in a mapping file. Without one, a remembered one is used.")
    mapping_upload: UploadId | None = Field(None, description="A mapping file, in place of `mapping`.")
    encoding: str | None = Field(None, max_length=40)
    coder: str = Field("", max_length=200, description="Who coded the rows that name nobody.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.uploads) == self.tags:
            raise ValueError("give either 'uploads' or 'tags'")
        return self


class ConfirmedImport(ImportRequest):
    seen: str = Field(description="From the preview. If the import would now do something else, the answer is 409.")


class ReadValue(BaseModel):
    title: str
    field: str
    value: str
    coder: str


class ImportPreview(BaseModel):
    mapping: Mapping = Field(description="The one that was used.")
    sheet_names: list[str] = []
    outlines: list[Outline] = []
    problem: str = Field("", description="Why there is no report: the columns have to be mapped first.")
    report: ImportReport | None = None
    by_field: dict[str, int] = Field({}, description="How many values were read.")
    values: list[ReadValue] = Field([], description=f"The first {_VALUES_LISTED} of them.")
    seen: str = ""


class Imported(BaseModel):
    report: ImportReport


@router.route("POST", "/reviews/{review_id}/imports/preview")
def preview_import(service: Service, review_id: int, body: ImportRequest) -> ImportPreview:
    """What importing would record and leave out, and how each column is understood."""
    workspace, review = service.workspace, reviews.get(service.workspace.db, review_id)
    with _reading(workspace, review, body) as (mapping, sheets):
        outlines = [outline(each, review.scheme, sheets.mapping) for each in sheets.layouts] if sheets else []
        about: dict[str, Any] = {
            "sheet_names": sheets.names if sheets else [],
            "outlines": _named(workspace.home, outlines),
        }
        try:
            plan = _plan(workspace, review, body, mapping, sheets)
        except SheetError as error:
            assert sheets, "tags have no columns to map"
            return ImportPreview(
                mapping=sheets.mapping, problem=for_a_form(by_name(workspace.home, str(error))), **about
            )
    report = importing.preview(workspace, plan)
    return ImportPreview(
        mapping=plan.mapping,
        report=_presented(workspace.home, report),
        by_field=Counter(each.field.name for each in plan.statements),
        values=[
            ReadValue(title=each.paper.title, field=each.field.name, value=each.text, coder=each.source.coder)
            for each in plan.statements[:_VALUES_LISTED]
        ],
        seen=preview_fingerprint(plan, report),
        **about,
    )


@router.route("POST", "/reviews/{review_id}/imports")
def record_import(service: Service, review_id: int, body: ConfirmedImport) -> Imported:
    """Records what the preview showed, and remembers a mapping that was given. Tags follow in Zotero."""
    workspace, review = service.workspace, reviews.get(service.workspace.db, review_id)
    with _reading(workspace, review, body) as (mapping, sheets):
        report = carry_out_as_seen(workspace, _plan(workspace, review, body, mapping, sheets), body.seen)
    service.hurry(review_id)
    return Imported(report=_presented(workspace.home, report))


@contextmanager
def _reading(
    workspace: Workspace, review: Review, body: ImportRequest
) -> Iterator[tuple[Mapping | None, importing.Sheets | None]]:
    """The mapping that was given, and the uploaded files as it has them understood."""
    with errors_for_a_form(), ExitStack() as stack:
        files = [stack.enter_context(uploaded(workspace.home, each)) for each in dict.fromkeys(body.uploads)]
        mapping, sheets = body.mapping, None
        if body.mapping_upload:
            mapping = load_mapping(stack.enter_context(uploaded(workspace.home, body.mapping_upload)), review.scheme)
        elif mapping:
            mapping.check(review.scheme)
        importing.look_first(workspace, review)
        if files:
            sheets = importing.read_files(workspace, review, files, mapping, encoding=body.encoding)
        yield mapping, sheets


def _plan(
    workspace: Workspace, review: Review, body: ImportRequest, mapping: Mapping | None, sheets: importing.Sheets | None
) -> importing.Plan:
    if sheets:
        return importing.plan_sheets(review, sheets, tidy(body.coder))
    return importing.plan_tags(workspace, review, mapping, tidy(body.coder))


def _named(home: Home, outlines: list[Outline]) -> list[Outline]:
    return [replace(each, place=by_name(home, each.place)) for each in outlines]


def _presented(home: Home, report: ImportReport) -> ImportReport:
    """With each file under its own name, and advice that suits a form."""
    lists: dict[str, Any] = {
        name: [replace(each, place=by_name(home, each.place)) for each in getattr(report, name)]
        for name in ("sheets", "matched", "doubtful", "unmatched", "unknown_values", "unreadable_values", "conflicts")
    }
    lists |= {
        name: [for_a_form(by_name(home, each)) for each in getattr(report, name)] for name in ("problems", "warnings")
    }
    return replace(report, **lists)
