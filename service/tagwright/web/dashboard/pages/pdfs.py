"""A paper's PDFs, and the files of pdf.js, which shows them."""

from pathlib import Path

from flask import request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.utils import send_from_directory

from tagwright.errors import NotFound
from tagwright.reviews.views.files import paper_files
from tagwright.web.dashboard.pages.entrance import TYPES
from tagwright.web.dashboard.site import site, workspace

PDFJS = Path(__file__).parents[1] / "pdfjs"  # filled by hatch_build.py


@site.get("/pdfjs/<path:name>")
def pdfjs(name: str) -> ResponseReturnValue:
    return send_from_directory(PDFJS, name, request.environ, mimetype=TYPES.get(Path(name).suffix))


@site.get(f"/pdfs/<int(max={2**63 - 1}):paper_id>/<int:number>")
def pdf(paper_id: int, number: int) -> ResponseReturnValue:
    """Sent as a download, so that no browser opens it with the dashboard's rights."""
    files = paper_files(workspace(), paper_id)
    if number >= len(files) or not files[number].is_pdf:
        raise NotFound("This paper has no such PDF.")
    try:
        return send_file(files[number].path, "application/pdf", as_attachment=True, download_name="paper.pdf")
    except OSError as error:
        raise NotFound(f"{files[number].name} cannot be opened: {error.strerror}.") from error
