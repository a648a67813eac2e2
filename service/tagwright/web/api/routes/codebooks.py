"""Routes that read, check, change and hand out codebooks."""

from contextlib import ExitStack
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.errors import Conflict, NotFound
from tagwright.imports.drafting import draft_from_sheet, example_scheme
from tagwright.reviews.change_scheme import change_scheme, effects, outcome_fingerprint, reopened_fields
from tagwright.reviews.codebooks import outdated_file_warnings, write_scheme
from tagwright.store import reviews
from tagwright.sync.migrate import Outcome
from tagwright.web.api.advice import errors_for_a_form
from tagwright.web.api.files import Download, UploadId, by_name, download, uploaded
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright_connector.tags import TagConvention
from tagwright_core.errors import SchemeError
from tagwright_core.scheme import Scheme
from tagwright_core.scheme_files import load_scheme, scheme_from_data, shipped_schemes

router = Router()


class Shipped(BaseModel):
    name: str
    description: str


class ShippedSchemes(BaseModel):
    schemes: list[Shipped]


class CodebookSource(BaseModel, extra="forbid"):
    """One of `shipped`, `upload` and `scheme`. With none, it stands for an example with a field of each kind."""

    shipped: str | None = None
    upload: UploadId | None = None
    scheme: dict[str, Any] | None = Field(None, description="What a scheme file would hold.")
    draft: bool = Field(False, description="The upload holds coded papers, from which a codebook is drafted.")
    taxonomy: UploadId | None = None
    review_id: int | None = Field(None, ge=1, lt=2**63, description="Warn if it is an earlier scheme of this review.")


class Codebook(BaseModel):
    scheme: Scheme
    version: str
    warnings: list[str] = []


class CodebookFile(BaseModel, extra="forbid"):
    scheme: dict[str, Any]
    format: Literal["xlsx", "csv", "toml"] = "xlsx"


class ProposedScheme(BaseModel, extra="forbid"):
    scheme: dict[str, Any] = Field(description="The whole new scheme. `formerly` renames and merges.")
    based_on: str = Field(description="The `version` that was edited. If the review has another, the answer is 409.")
    keep: list[str] = Field([], description="Fields whose meaning is unchanged, so that they are not reopened.")


class ConfirmedScheme(ProposedScheme):
    seen: str = Field(description="From the preview. If the change would now do something else, the answer is 409.")


class SchemeChange(BaseModel):
    outcome: Outcome
    effects: list[str]
    may_keep: list[str] = Field(description="The fields that are reopened unless they are under `keep`.")
    seen: str


@router.route("GET", "/codebooks")
def list_codebooks(service: Service) -> ShippedSchemes:
    """The schemes that ship with Tagwright."""
    shipped = shipped_schemes().items()
    return ShippedSchemes(schemes=[Shipped(name=name, description=load_scheme(at).description) for name, at in shipped])


@router.route("POST", "/codebooks/read")
def read_codebook(service: Service, body: CodebookSource) -> Codebook:
    """Checks a scheme, and gives it as Tagwright reads it. Nothing is stored."""
    home, db = service.workspace.home, service.workspace.db
    warnings: list[str] = []
    with errors_for_a_form(), ExitStack() as files:
        taxonomy = body.taxonomy and str(files.enter_context(uploaded(home, body.taxonomy)))
        if body.upload:
            path = files.enter_context(uploaded(home, body.upload))
            scheme = draft_from_sheet(path) if body.draft else load_scheme(path, taxonomy, warnings.append)
        elif body.shipped:
            if body.shipped not in shipped_schemes():
                raise NotFound(f"No scheme named '{body.shipped}' ships with Tagwright.")
            scheme = load_scheme(shipped_schemes()[body.shipped], taxonomy)
        else:
            scheme = example_scheme("codebook") if body.scheme is None else _checked(body.scheme)
    TagConvention(scheme, scheme.name).check_lengths()
    if body.review_id:
        warnings += outdated_file_warnings(db, reviews.get(db, body.review_id), scheme)
    return Codebook(scheme=scheme, version=scheme.version, warnings=[by_name(home, each) for each in warnings])


@router.route("POST", "/codebooks/file")
def download_codebook(service: Service, body: CodebookFile) -> Download:
    """A scheme as a file. CSV has no room for its name, description and `appendices`."""
    scheme = _checked(body.scheme)
    return download(f"{scheme.name} codebook.{body.format}", partial(write_scheme, scheme=scheme))


@router.route("GET", "/reviews/{review_id}/codebook")
def get_codebook(service: Service, review_id: int) -> Codebook:
    """The review's scheme, with the version that a change must name."""
    scheme = reviews.get(service.workspace.db, review_id).scheme
    return Codebook(scheme=scheme, version=scheme.version)


@router.route("POST", "/reviews/{review_id}/codebook/preview")
def preview_codebook(service: Service, review_id: int, body: ProposedScheme) -> SchemeChange:
    """What moving the review to a changed scheme would do."""
    review, scheme = _unchanged_since(service, review_id, body.based_on), _checked(body.scheme)
    outcome = change_scheme(service.workspace, review, scheme, body.keep, preview=True)
    return _change(outcome, reopened_fields(service.workspace.db, review, scheme))


@router.route("POST", "/reviews/{review_id}/codebook")
def apply_codebook(service: Service, review_id: int, body: ConfirmedScheme) -> SchemeChange:
    """Moves the review to a changed scheme, as it was previewed. Its tags follow in Zotero."""
    review = _unchanged_since(service, review_id, body.based_on)
    outcome = change_scheme(service.workspace, review, _checked(body.scheme), body.keep, seen=body.seen)
    service.hurry(review_id)
    return _change(outcome, [])


def _checked(data: dict[str, Any]) -> Scheme:
    try:
        return scheme_from_data(data, "codebook")
    except SchemeError as error:
        raise SchemeError(f"The codebook cannot be used yet: {error}") from error


def _unchanged_since(service: Service, review_id: int, version: str) -> Review:
    review = reviews.get(service.workspace.db, review_id)
    if review.scheme.version != version:
        raise Conflict("The codebook has been changed from elsewhere since this edit began, so nothing was done.")
    return review


def _change(outcome: Outcome, may_keep: list[str]) -> SchemeChange:
    return SchemeChange(outcome=outcome, effects=effects(outcome), may_keep=may_keep, seen=outcome_fingerprint(outcome))
