"""What the dashboard's pages count, and who may see them."""

import re

import pytest

from support.commands import error_of
from tagwright.coders import blind
from tagwright.coders.opinions import record_opinion
from tagwright.reviews.actions import Action, act
from tagwright.reviews.views import counts, tallies
from tagwright.reviews.views.curve import learning_curve
from tagwright.reviews.views.listing import next_paper
from tagwright.reviews.views.table import Filter, paper_table
from tagwright.store import queue, reviews
from tagwright.sync import run
from tagwright.web.api.app import create_app
from tagwright.web.dashboard.logins import IDLE_SECONDS, LINK_SECONDS, Logins
from tagwright.web.dashboard.menu import ENTRIES
from tagwright.web.scheduler import Service
from tagwright_core.metrics import wilson_interval
from tagwright_core.scheme import Scheme

SECRET = "the-secret-token"
TOKEN = {"Authorization": f"Bearer {SECRET}"}


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


@pytest.fixture
def app(lab):
    return create_app(Service(lab.workspace), SECRET, Logins(now=lambda: lab.time))


def new_link(app, **body):
    return app.test_client().post("/api/v1/reviews/1/dashboard", json=body, headers=TOKEN).json["url"]


def let_in(app):
    browser = app.test_client()
    return browser, re.search(r'data-proof="(.+?)"', browser.get(new_link(app)).text)[1]


def every_request(app):
    return [
        (method, re.sub(r"<.*?>", "1", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    ]


def every_page(app):
    """Those that the review has; a screening review's are not among them."""
    review = reviews.get(app.extensions["service"].workspace.db, 1)
    rules = (rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/reviews/"))
    return [re.sub(r"<.*?>", "1", rule.rule) for rule in rules if ENTRIES[rule.endpoint].shown(review)]


def coded(lab, count, **fields):
    keys = [lab.add_paper(**fields) for _ in range(count)]
    lab.sync()
    return sorted(lab.paper(key).id for key in keys)


def decide(lab, paper_id, kind, **action):
    lab.time += 1
    act(lab.workspace.db, paper_id, Action(kind=kind, **action))


def counted(lab):
    tallies.catch_up(lab.workspace.db, most=1000)
    return lab.workspace.db


def distribution(lab, facet):
    found = counts.distribution(counted(lab), lab.review, facet).labels
    return {each.name: (each.people, each.machine) for each in found if each.people or each.machine}


def matching(lab, **wanted):
    return [row.id for row in paper_table(counted(lab), lab.review_id, Filter(**wanted)).rows]


def curve(lab, field=None):
    return learning_curve(counted(lab), lab.review_id, field)


def test_a_link_works_once_and_not_for_long(app, lab):
    link = new_link(app)
    entered = app.test_client().get(link)
    assert entered.status_code == 200
    assert {"HttpOnly", "SameSite=Strict"} <= set(entered.headers["Set-Cookie"].split("; "))
    assert app.test_client().get(link).status_code == 401
    late = new_link(app)
    lab.time += LINK_SECONDS
    assert "tagwright dashboard" in app.test_client().get(late).text


def test_everything_refuses_a_browser_that_was_not_let_in_or_has_been_away(app, lab):
    stranger, forger, (away, proof) = app.test_client(), app.test_client(), let_in(app)
    forger.set_cookie("tagwright-80", "guessed")
    assert away.get("/reviews/1/").status_code == 200
    lab.time += IDLE_SECONDS
    for client in (stranger, forger, away):
        answers = [client.open(p, method=m, headers={"Tagwright-Proof": proof}) for m, p in every_request(app)]
        assert {answer.status_code for answer in answers} == {401}


@pytest.mark.parametrize(
    "foreign", [{"Host": "evil.example"}, {"Origin": "http://localhost:9"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_a_cookie_does_not_let_in_a_foreign_page(app, foreign):
    browser, proof = let_in(app)
    requests = [(method, path) for method, path in every_request(app) if not path.startswith("/enter")]
    answers = [browser.open(p, method=m, headers={"Tagwright-Proof": proof, **foreign}) for m, p in requests]
    assert {answer.status_code for answer in answers} == {403}


def test_a_write_needs_the_proof_which_no_page_gives_away(app, lab):
    coded(lab, 1)
    (browser, proof), (_, other_proof) = let_in(app), let_in(app)
    writes = [path for method, path in every_request(app) if method != "GET"]
    for headers in ({}, {"Tagwright-Proof": other_proof}):
        assert {browser.post(path, headers=headers).status_code for path in writes} == {403}
    assert browser.post("/api/v1/reviews/1/retry", headers={"Tagwright-Proof": proof}).status_code == 200
    link = new_link(app)
    assert SECRET not in link + app.test_client().get(link).text
    for page in map(browser.get, every_page(app)):
        assert page.status_code == 200 and proof not in page.text and SECRET not in page.text
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_pages_open_on_an_empty_review_and_explain_bad_addresses(app):
    browser, _ = let_in(app)
    assert {browser.get(path).status_code for path in every_page(app)} == {200}
    for path, status, message in [
        ("/reviews/2/", 404, "no review 2"),
        ("/reviews/1/map?rows=size", 404, "no field"),
        (f"/reviews/1/check?paper={10**30}", 404, "no such paper"),
        ("/reviews/1/papers?page=first", 400, "not valid"),
    ]:
        page = browser.get(path)
        assert (page.status_code, message in page.text) == (status, True)


def test_people_s_labels_are_counted_apart_from_a_machine_s(lab):
    checked, in_bulk, begun, untouched = coded(lab, 4)
    coded(lab, 1, tags=["design: survey"])
    decide(lab, checked, "check")
    decide(lab, in_bulk, "check", unchecked=True)
    decide(lab, begun, "accept", field="design", label="RCT")
    decide(lab, begun, "rows", field="arms", rows=[{"role": "active"}, {"role": "active", "name": "yoga"}])
    assert distribution(lab, "design") == {"RCT": (2, 2)}
    assert distribution(lab, "arms › role") == {"active": (1, 0)}
    crossed = counts.cross_table(counted(lab), lab.review, "design", "outcome")
    assert (crossed.people["RCT", "pain"], crossed.machine["RCT", "pain"]) == (1, 3)
    assert crossed.machine["survey", "pain"] == 0
    assert matching(lab, label=["design: RCT", "outcome: pain"], by="people") == [checked]
    assert matching(lab, label=["design: RCT", "outcome: pain"], by="machine") == [in_bulk, begun, untouched]


def test_counts_follow_a_withdrawal_a_departure_and_a_rename(lab):
    first, second = (lab.coded_paper() for _ in range(2))
    lab.edit(first, add=["design: cohort"])
    assert distribution(lab, "design") == {"cohort": (1, 0), "RCT": (0, 1)}
    lab.edit(first, remove=["design: cohort"])
    lab.zotero.trash(second)
    lab.sync()
    assert distribution(lab, "design") == {}
    decide(lab, lab.paper(first).id, "rows", field="arms", rows=[{"role": "active"}])
    assert distribution(lab, "arms › role") == {"active": (1, 0)}
    renamed = Scheme.model_validate_json(
        lab.review.scheme.model_dump_json().replace('"name":"arms"', '"name":"groups"')
    )
    reviews.set_scheme(lab.workspace.db, lab.review_id, renamed, lab.time)
    assert distribution(lab, "groups › role") == {"active": (1, 0)}


def test_the_table_is_searched_as_text_and_paged(lab, monkeypatch):
    (first,), (second,) = coded(lab, 1, title="Été à 100%"), coded(lab, 1, title="Another")
    assert matching(lab, search="ÉTÉ 100%") == matching(lab, search="%") == [first]
    assert matching(lab, search="' OR 1 --") == matching(lab, state="checked") == []
    monkeypatch.setattr("tagwright.reviews.views.table.PAGE_SIZE", 1)
    assert matching(lab, page=99) == matching(lab, order="title") == [second]


def test_the_curve_scores_the_answer_that_was_there_first_in_the_order_of_checking(lab):
    ids = coded(lab, 24)
    in_bulk, imported, disputed, _untouched = ids[20:]
    decide(lab, in_bulk, "check", unchecked=True)
    record_opinion(lab.workspace.db, lab.review, imported, "ab", "design", ["RCT"])
    decide(lab, disputed, "accept", field="design", label="RCT")
    record_opinion(lab.workspace.db, lab.review, disputed, "ab", "design", ["cohort"])
    for place, paper_id in enumerate(reversed(ids[:20])):
        decide(lab, paper_id, "accept", field="design", label="survey" if place < 7 else "RCT")
        queue.put(lab.workspace.db, paper_id, "requested")
    lab.engine.scores = {"design": {"survey": 0.9}}
    run.code_queue(lab.workspace, lab.review_id, run.Report("trials"))
    assert [(point.first, point.last, point.share) for point in curve(lab).in_view] == [(1, 10, 0.3), (11, 20, 1)]
    assert curve(lab, "outcome").in_view == curve(lab).blind == []


def test_the_interval_is_scipy_s():
    from scipy.stats import binomtest

    for right, papers in ((0, 4), (3, 10), (50, 50)):
        assert wilson_interval(right, papers) == pytest.approx(
            binomtest(right, papers).proportion_ci(method="wilson"), abs=1e-4
        )


def test_a_blind_paper_shows_nothing_and_is_scored_on_what_was_said_blind(app, lab):
    (other,) = coded(lab, 1)
    decide(lab, other, "accept", field="design", label="survey")
    blind.set_share(lab.workspace.db, lab.review, 1)
    lab.engine.scores = {"design": {"cohort": 0.9}, "country": {"Atlantis": 0.9}}
    (sealed,) = coded(lab, 1)
    browser, _ = let_in(app)
    paths = [*every_page(app), "/reviews/1/map?rows=country", f"/api/v1/papers/{sealed}"]
    assert not [path for path in paths if "Atlantis" in browser.get(path).text]
    assert matching(lab, label=["design: cohort"]) == [] and matching(lab, state="blind") == [sealed]
    assert [next_paper(lab.workspace.db, lab.review, skip) for skip in ([], [sealed])] == [sealed, other]
    decide(lab, sealed, "accept", field="design", label="RCT")
    assert curve(lab).blind == []
    decide(lab, sealed, "check")
    decide(lab, sealed, "accept", field="design", label="cohort")
    assert [(point.papers, point.share) for point in curve(lab).blind] == [(1, 0)]


def test_only_an_untouched_paper_with_something_to_learn_is_refreshed(app, lab):
    def refresh(paper_id):
        return app.test_client().post(f"/api/v1/papers/{paper_id}/refresh", headers=TOKEN).json["queued"]

    begun, untouched = coded(lab, 2)
    assert not refresh(untouched)
    decide(lab, begun, "accept", field="design", label="survey")
    assert (refresh(begun), refresh(untouched)) == (False, True)
    assert queue.get(lab.workspace.db, untouched).reason == "refresh"


def test_the_command_names_the_reviews_that_there_are(lab):
    assert "there are: trials" in error_of("dashboard", "--review", "other")
