"""The route by which files come in."""

from typing import IO

from pydantic import BaseModel, Field

from tagwright.web.api.files import Upload, keep_upload
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class UploadQuery(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, max_length=1000, description="The file's name; its ending tells its format.")


@router.route("POST", "/uploads")
def upload_file(service: Service, query: UploadQuery, file: IO[bytes]) -> Upload:
    """Keeps a file for a day, for the routes that take an `upload`. It changes nothing in any review."""
    return keep_upload(service.workspace.home, query.name, file)
