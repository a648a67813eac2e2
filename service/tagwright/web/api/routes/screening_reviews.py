"""Routes about whole screening reviews: their records, duplicates, criteria, and what goes on from them."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from tagwright.demo.keeping import refuse_in_demo
from tagwright.domain.screening import USUAL_REASONS, Choice, Outcome
from tagwright.exports.flow_diagram import flow_diagram
from tagwright.exports.ris import export_ris
from tagwright.reviews.starting import CollectionKey, collection_source
from tagwright.reviews.views.status import ReviewStatus, review_status
from tagwright.screening import duplicates, flow, importing, setting_up, turns
from tagwright.screening.advice import Screened
from tagwright.screening.duplicates import Duplicates
from tagwright.screening.flow import Boxes, Flow
from tagwright.screening.full_texts import Exclusions, exclusions
from tagwright.screening.importing import Imported, Search
from tagwright.screening.turns import Screening, require_screening
from tagwright.store import reviews
from tagwright.web.api.files import Download, UploadId, by_name, download, uploaded
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright_core.scheme import Scheme

router = Router()
Reasons = Annotated[list[str], Field(max_length=50, description="For exclusion; the first nine have keys.")]
Id = Annotated[int, Field(ge=1, le=2**63 - 1)]


class NewScreening(BaseModel, extra="forbid"):
    name: str = ""
    criteria: str
    reasons: Reasons = list(USUAL_REASONS)
    collection: CollectionKey | None = Field(None, description="Without one, records are imported from files.")
    subcollections: bool = True


class Criteria(BaseModel, extra="forbid"):
    criteria: str | None = None
    reasons: Reasons | None = None


class RecordsImport(BaseModel, extra="forbid"):
    upload: UploadId
    source: str = Field("", description="The database, instead of the one that the file names.")
    encoding: str | None = None
    decisions: bool = Field(False, description="Take over the decisions that Rayyan wrote in the file.")
    decided: Choice | None = Field(None, description="What was decided on every record of the file.")


class DuplicatesQuery(BaseModel, extra="forbid"):
    limit: int = Field(20, ge=0, le=1000)


class PairRuling(BaseModel, extra="forbid"):
    later: Id
    earlier: Id
    same: bool


class RisQuery(BaseModel, extra="forbid"):
    outcome: Outcome = "included"


class NewCoding(BaseModel, extra="forbid"):
    scheme: Scheme
    name: str = ""
    folder: Path | None = Field(None, description="For the full texts of imported records; it is made if need be.")
    blind_share: float = Field(0, ge=0, le=1, description="Of the papers, to be coded without suggestions.")


@router.route("POST", "/screenings")
def start_screening(service: Service, body: NewScreening) -> ReviewStatus:
    """Starts a screening review."""
    workspace = service.workspace
    refuse_in_demo(workspace)
    collection = collection_source(workspace, body.collection, body.subcollections) if body.collection else None
    draft = setting_up.draft_screening(workspace, body.name, body.criteria, body.reasons, collection)
    review = setting_up.start_screening(workspace, draft)
    service.records_changed(review)
    return review_status(workspace, review)


@router.route("POST", "/reviews/{review_id}/screening/criteria")
def change_criteria(service: Service, review_id: int, body: Criteria) -> Screening:
    """Changes the criteria, the reasons for exclusion, or both."""
    db = service.workspace.db
    review = setting_up.set_criteria(db, require_screening(db, review_id), body.criteria, body.reasons)
    service.records_changed(review)
    return turns.summary(review, Screened(db, review_id))


@router.route("POST", "/reviews/{review_id}/screening/searches")
def import_search(service: Service, review_id: int, body: RecordsImport) -> Imported:
    """Imports an uploaded file of search results."""
    home, db = service.workspace.home, service.workspace.db
    review = require_screening(db, review_id)
    with uploaded(home, body.upload) as path:
        found = importing.import_records(db, review, path, body.source, body.encoding, body.decisions, body.decided)
    service.records_changed(review)
    return found.model_copy(update={"warnings": [by_name(home, each) for each in found.warnings]})


@router.route("POST", "/reviews/{review_id}/screening/searches/{search_id}/undo")
def take_back_search(service: Service, review_id: int, search_id: int) -> Search:
    """Takes the latest file's records out again, unless some have been decided."""
    review = require_screening(service.workspace.db, review_id)
    search = importing.take_back(service.workspace.db, review, search_id)
    service.records_changed(review)
    return search


@router.route("GET", "/reviews/{review_id}/screening/duplicates")
def list_duplicates(service: Service, review_id: int, query: DuplicatesQuery) -> Duplicates:
    """The likely duplicates on which nobody has ruled."""
    return duplicates.listing(service.workspace.db, require_screening(service.workspace.db, review_id), query.limit)


@router.route("POST", "/reviews/{review_id}/screening/duplicates")
def rule_on_duplicate(service: Service, review_id: int, body: PairRuling) -> Duplicates:
    """Sets one of the two records aside as a duplicate, or keeps both."""
    review = require_screening(service.workspace.db, review_id)
    (duplicates.confirm if body.same else duplicates.keep_both)(service.workspace.db, review, body.later, body.earlier)
    service.records_changed(review)
    return list_duplicates(service, review_id, DuplicatesQuery())


@router.route("POST", "/reviews/{review_id}/screening/duplicates/sure")
def confirm_sure_duplicates(service: Service, review_id: int) -> Duplicates:
    """Sets aside one record of each pair that shares its title and an identifier, citation or abstract."""
    review = require_screening(service.workspace.db, review_id)
    duplicates.confirm_sure(service.workspace.db, review)
    service.records_changed(review)
    return list_duplicates(service, review_id, DuplicatesQuery())


@router.route("POST", "/reviews/{review_id}/screening/duplicates/again")
def reconsider_duplicates(service: Service, review_id: int) -> Duplicates:
    """Lists again the pairs that were called different."""
    duplicates.reconsider(service.workspace.db, require_screening(service.workspace.db, review_id))
    return list_duplicates(service, review_id, DuplicatesQuery())


@router.route("GET", "/reviews/{review_id}/screening/records.ris")
def download_records(service: Service, review_id: int, query: RisQuery) -> Download:
    """The imported records with one outcome, as RIS."""
    db = service.workspace.db
    review = require_screening(db, review_id)
    return download(f"{review.name} {query.outcome}.ris", lambda path: export_ris(db, review, path, query.outcome))


@router.route("POST", "/reviews/{review_id}/screening/coding")
def start_coding(service: Service, review_id: int, body: NewCoding) -> ReviewStatus:
    """Starts the coding review that the included records go on to."""
    workspace = service.workspace
    screening = require_screening(workspace.db, review_id)
    review = setting_up.start_coding(workspace, screening, body.scheme, body.name, body.folder, body.blind_share)
    service.hurry(review.id)
    return review_status(workspace, review)


@router.route("GET", "/reviews/{review_id}/exclusions")
def list_exclusions(service: Service, review_id: int) -> Exclusions:
    """The papers that people have taken out of the review, and the reasons to choose from."""
    return exclusions(service.workspace.db, reviews.get(service.workspace.db, review_id))


@router.route("GET", "/reviews/{review_id}/flow")
def get_flow(service: Service, review_id: int) -> Flow:
    """The counts of the PRISMA flow diagram, for a screening review or the coding review that follows it."""
    db = service.workspace.db
    return flow.flow_of(db, setting_up.screening_of(db, reviews.get(db, review_id)))


@router.route("POST", "/reviews/{review_id}/flow")
def set_flow_boxes(service: Service, review_id: int, body: Boxes) -> Flow:
    """Replaces the diagram's numbers that only the user knows."""
    db = service.workspace.db
    flow.set_boxes(db, setting_up.screening_of(db, reviews.get(db, review_id)), body)
    return get_flow(service, review_id)


@router.route("GET", "/reviews/{review_id}/flow.svg")
def download_flow(service: Service, review_id: int) -> Download:
    """The PRISMA flow diagram."""
    diagram = flow_diagram(get_flow(service, review_id))
    return download("PRISMA flow diagram.svg", lambda path: path.write_text(diagram, encoding="utf-8"))
