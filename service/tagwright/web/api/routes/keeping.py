"""Routes that back up, pause, and take back Tagwright's writes."""

from pathlib import Path

from pydantic import BaseModel

from tagwright.reviews import manage, undo
from tagwright.reviews.views.status import ReviewStatus, review_status
from tagwright.store import reviews
from tagwright.upkeep.backups import back_up, backup_name
from tagwright.web.api.files import Download, download
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class TakenBack(BaseModel):
    undone: undo.Undone


@router.route("GET", "/backup")
def download_backup(service: Service) -> Download:
    """Verdicts, schemes, settings and adapters of all reviews, as a zip file. It holds no keys."""

    def write(path: Path) -> list[str]:
        return [f"It holds {back_up(service.workspace.home, path)}."]

    return download(backup_name(), write)


@router.route("POST", "/reviews/{review_id}/pause")
def pause_review(service: Service, review_id: int) -> ReviewStatus:
    """Stops watching, coding and writing for the review. What has been written stays."""
    manage.pause(service.workspace, reviews.get(service.workspace.db, review_id))
    return review_status(service.workspace, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/resume")
def resume_review(service: Service, review_id: int) -> ReviewStatus:
    """Starts a paused review again."""
    if (review := reviews.get(service.workspace.db, review_id)).paused:
        undo.resume(service.workspace, review)
        service.hurry(review_id)
    return review_status(service.workspace, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/undo")
def undo_writes(service: Service, review_id: int) -> TakenBack:
    """Takes back Tagwright's tags, notes and highlights, and pauses the review. People's work stays."""
    return TakenBack(undone=undo.undo(service.workspace, reviews.get(service.workspace.db, review_id)))
