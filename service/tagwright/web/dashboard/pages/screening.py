"""The pages of a screening review, and those of the coding review that follows it."""

from typing import get_args

from flask import current_app, g, request
from markupsafe import Markup

from tagwright.domain.review import Review
from tagwright.domain.screening import OUTCOME_WORDS, Outcome
from tagwright.exports.flow_diagram import flow_diagram, flow_lines
from tagwright.screening import duplicates, importing, turns
from tagwright.screening.advice import Screened, p_text
from tagwright.screening.curve import recall_curve
from tagwright.screening.flow import Boxes, flow_of
from tagwright.screening.full_texts import exclusions, full_texts
from tagwright.screening.setting_up import coding_of, screening_of
from tagwright.store import standings
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.pages.coders import coders
from tagwright.web.dashboard.site import page, render, site, workspace
from tagwright_core.screening.stopping import CONFIDENCE, RECALL

_A_PAGE = 100
site.add_app_template_filter(OUTCOME_WORDS.get, "outcome")


def _screens(review: Review) -> bool:
    return review.screening


def _screened() -> Screened:
    return Screened(workspace().db, turns.require_screening(workspace().db, g.review.id).id)


def _model() -> str:
    return llm.name if (llm := workspace().engines.language.configured()) else ""


@page("/criteria", Stage.SET_UP, "Criteria", order=5, shown=_screens)
def criteria() -> str:
    return render("criteria.html", screening=turns.summary(g.review, _screened()))


@page("/screen", Stage.SCREEN, "Screen", order=10, shown=_screens)
def screen() -> str:
    turns.require_screening(workspace().db, g.review.id)
    return render("screen.html", model=_model(), allowed=current_app.extensions["service"].screening.allowed(g.review))


@page("/searches", Stage.SCREEN, "Import", order=20, shown=lambda review: review.screening and not review.library)
def searches() -> str:
    review = turns.require_screening(workspace().db, g.review.id)
    return render("searches.html", searches=importing.searches(workspace().db, review))


@page("/duplicates", Stage.SCREEN, "Duplicates", order=30, shown=_screens)
def likely_duplicates() -> str:
    db = workspace().db
    found = duplicates.listing(db, turns.require_screening(db, g.review.id), most=10)
    return render("duplicates.html", found=found, set_aside=standings.counts(db, g.review.id)["duplicate"])


@page("/records", Stage.SCREEN, "Records", order=40, shown=_screens)
def records() -> str:
    db, outcome, words = workspace().db, request.args.get("outcome", ""), request.args.get("words", "").strip()
    start = min(max(request.args.get("from", 0, type=int), 0), 10**9)
    counts = standings.counts(db, turns.require_screening(db, g.review.id).id)
    shown = (each for each in get_args(Outcome) if each != "left" and (counts[each] or each == outcome))
    return render(
        "records.html",
        lines=standings.listing(db, g.review.id, outcome, words, _A_PAGE, start),
        outcomes=[("", "Any"), *((each, f"{OUTCOME_WORDS[each].capitalize()} ({counts[each]:,})") for each in shown)],
        outcome=outcome,
        words=words,
        start=start,
        step=_A_PAGE,
    )


@page("/stopping", Stage.SCREEN, "Stopping", order=50, shown=_screens)
def stopping() -> str:
    duplicates.find(workspace().db, turns.require_screening(workspace().db, g.review.id))
    screened = _screened()
    return render(
        "stopping.html",
        screened=screened,
        curve=recall_curve(workspace().db, g.review.id),
        p=p_text(screened.advice.p),
        recall=f"{RECALL:.0%}",
        confidence=f"{CONFIDENCE:.0%}",
    )


@page("/screeners", Stage.SCREEN, "Coders", order=60, shown=_screens)
def screeners() -> str:
    return coders()


@page("/full-texts", Stage.SCREEN, "Full texts", order=70, shown=lambda each: each.screening or each.source.screened_by)
def included() -> str:
    db = workspace().db
    coding = coding_of(db, screening := screening_of(db, g.review))
    return render(
        "full_texts.html",
        screening=screening,
        included=standings.counts(db, screening.id)["included"],
        coding=coding,
        model=_model(),
        files=coding and coding.source.kind == "folder" and coding.source.path.is_dir() and full_texts(db, coding),
    )


@page("/excluded", Stage.CODE, "Excluded", order=30)
def excluded() -> str:
    return render("excluded.html", papers=exclusions(workspace().db, g.review).papers)


@page("/flow", Stage.REPORT, "Flow diagram", order=15, shown=lambda each: each.screening or each.source.screened_by)
def flow() -> str:
    found = flow_of(workspace().db, screening_of(workspace().db, g.review))
    diagram = Markup(flow_diagram(found))  # which has escaped its own text
    return render("flow.html", flow=found, diagram=diagram, lines=flow_lines(found), boxes=Boxes.model_fields)
