"""Beginning a review."""

from tagwright.demo.keeping import DemoWorkspace
from tagwright.domain.screening import USUAL_REASONS
from tagwright.language_models.overview import llm_status
from tagwright.sources.zotero import pairing_file
from tagwright.web.dashboard.site import render, site, workspace


@site.get("/start")
def start() -> str:
    served = workspace()
    if isinstance(served, DemoWorkspace):
        return render("start_in_demo.html")
    llm = llm_status(served.db, served.config, served.engines.language.log)
    return render("start.html", llm=llm, pairing_file=pairing_file(served.home))


@site.get("/start/screening")
def start_screening() -> str:
    if isinstance(served := workspace(), DemoWorkspace):
        return render("start_in_demo.html")
    return render("screening_start.html", reasons=USUAL_REASONS, pairing_file=pairing_file(served.home))
