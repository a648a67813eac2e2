"""Routes about the language model: connecting one, its cost, and its second look."""

from pydantic import BaseModel, Field

from tagwright.language_models import connecting, second_look
from tagwright.language_models.connecting import Destination, Wanted
from tagwright.language_models.overview import LlmStatus, llm_status
from tagwright.language_models.second_look import SecondLook
from tagwright.language_models.trial import Trial, try_model
from tagwright.store import reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class Cap(BaseModel, extra="forbid", allow_inf_nan=False):
    spending_cap: float | None = Field(ge=0, description="US dollars in all; null for no cap.")


class Disconnection(BaseModel, extra="forbid"):
    replace_suggestions: bool = Field(False, description="Whether the quick engine replaces those on untouched papers.")


class Dismissal(BaseModel, extra="forbid"):
    paper_id: int = Field(ge=0, lt=2**63)
    field: str
    label: str


@router.route("GET", "/llm")
def get_llm(service: Service) -> LlmStatus:
    """The connected language model, and the tokens and money spent."""
    workspace = service.workspace
    return llm_status(workspace.db, workspace.config, workspace.engines.language.log)


@router.route("POST", "/llm/look-up")
def look_up_llm(service: Service, body: Wanted) -> Destination:
    """A server's models, and where text would go. Sends no text."""
    return connecting.look_up(service.workspace.home, service.workspace.config, body)


@router.route("POST", "/reviews/{review_id}/llm/trial")
def try_llm(service: Service, review_id: int, body: Wanted) -> Trial:
    """Sends one of the review's papers to a model, and estimates the whole review. Connects nothing."""
    workspace = service.workspace
    review = reviews.get(workspace.db, review_id)
    return try_model(workspace, connecting.checked(workspace.home, workspace.config, body), review)


@router.route("POST", "/llm/connect")
def connect_llm(service: Service, body: Wanted) -> LlmStatus:
    """Uses this model for every review. Untouched papers are then sent to it."""
    workspace = service.workspace
    connecting.connect(workspace, connecting.checked(workspace.home, workspace.config, body))
    return _changed(service)


@router.route("POST", "/llm/cap")
def cap_llm(service: Service, body: Cap) -> LlmStatus:
    """Sets or removes the spending cap."""
    connecting.set_cap(service.workspace, body.spending_cap)
    return _changed(service)


@router.route("POST", "/llm/disconnect")
def disconnect_llm(service: Service, body: Disconnection) -> LlmStatus:
    """Removes the connected model and its key or, if there is none, the GPU host."""
    connecting.disconnect(service.workspace, body.replace_suggestions)
    return _changed(service)


@router.route("GET", "/reviews/{review_id}/second-look")
def get_second_look(service: Service, review_id: int) -> SecondLook:
    """Settled labels that a confident model contradicts."""
    return second_look.second_look(service.workspace, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/second-look/ask")
def ask_second_look(service: Service, review_id: int) -> SecondLook:
    """Has the model code the checked papers that it has not seen, and answers when it has."""
    second_look.ask_about_checked(service.workspace, reviews.get(service.workspace.db, review_id), lambda *_: None)
    return get_second_look(service, review_id)


@router.route("POST", "/reviews/{review_id}/second-look/dismiss")
def dismiss_second_look(service: Service, review_id: int, body: Dismissal) -> SecondLook:
    """Takes an entry off the list. The paper's labels stay as they are."""
    review = reviews.get(service.workspace.db, review_id)
    second_look.dismiss(service.workspace, review, body.paper_id, body.field, body.label)
    return get_second_look(service, review_id)


def _changed(service: Service) -> LlmStatus:
    for review in reviews.every(service.workspace.db):
        service.hurry(review.id)
    return get_llm(service)
