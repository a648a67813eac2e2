"""Keeping the demo."""

from pydantic import BaseModel

from tagwright.demo.keeping import DemoWorkspace
from tagwright.errors import NotFound
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class DemoKept(BaseModel, extra="forbid"):
    kept: bool


@router.route("POST", "/demo")
def keep_demo(service: Service, body: DemoKept) -> DemoKept:
    """Says whether the demo outlasts this run."""
    if not isinstance(service.workspace, DemoWorkspace):
        raise NotFound("This is not the demo; a review is always kept.")
    service.workspace.keep(body.kept)
    return body
