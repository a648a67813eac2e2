"""The pages that count, under a scheme with numbers, texts and a condition."""

import re

import pytest

from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.reviews.naming.facets import facets
from tagwright.reviews.views.numbers import Spread, number_summary
from tagwright.reviews.views.table import Filter, paper_table
from tagwright.reviews.views.tallies import count_all
from tagwright.web.api.app import create_app
from tagwright.web.dashboard.logins import Logins
from tagwright.web.scheduler import Service
from tagwright_core.scheme_files import load_scheme


@pytest.fixture
def lab(stand_in, make_lab):
    lab = make_lab(stand_in, scheme=load_scheme("trials"))
    lab.engine.scores = {"design": {"crossover": 0.9}, "participants": {"7": 0.9}}
    lab.keys = [lab.add_paper(title) for title in ("Crohn's disease", "Disease in Crohn", "C++ for nurses", "D", "E")]
    lab.sync()
    for key, size in zip(lab.keys, ("10", "20", "1,204", "not reported"), strict=False):
        lab.act(key, "accept", field="participants", label=size)
    first = lab.keys[0]
    lab.act(first, "accept", field="clusters", label="12")
    lab.act(first, "accept", field="design", label="factorial")
    lab.act(first, "accept", field="population", label="Adults with a cough")
    lab.act(first, "rows", field="arms", rows=[{"size": size} for size in ("5", "5", "8")])
    count_all(lab.workspace.db)
    return lab


@pytest.fixture
def read(lab):
    logins = Logins()
    browser = create_app(Service(lab.workspace), "token", logins).test_client()
    browser.get(logins.link("http://localhost", "/"))

    def read(path, status=200):
        response = browser.get(f"/reviews/1/{path}")
        assert response.status_code == status
        return response.text

    return read


def test_numbers_are_summarised_and_a_field_that_does_not_apply_is_not_counted(lab, read):
    def summary(name):
        return number_summary(lab.workspace.db, lab.review, facets(lab.review.scheme)[name])

    assert summary("participants").people == Spread(3, 1, [10, 15, 20, 612, 1204])
    assert summary("participants").machine == Spread(1, 0, [7] * 5)
    assert summary("arms › size").people == Spread(3, 0, [5, 5, 5, 6.5, 8])
    assert summary("clusters").people == Spread(0, 0, [])
    assert "1,204" in read("labels") and "Adults with a cough" not in read("labels")
    assert "Adults with a cough" in read("names?field=population")
    papers = read("papers")
    assert papers.count("not applicable") == 1 and "<bdi>Not reported</bdi>" in papers
    assert 'value="participants"' not in read("map") and "papers checked" in read("")
    assert "Suggestions kept" in read("learning?field=participants")


def test_a_search_takes_phrases_and_any_apostrophe_and_check_follows_it(lab, read):
    def titles(search):
        return [row.title for row in paper_table(lab.workspace.db, 1, Filter(search=search)).rows]

    assert titles("crohn’s") == titles("“crohn's disease”") == ["Crohn's disease"]
    assert titles('"disease in"') == ["Disease in Crohn"] and titles("c++") == ["C++ for nurses"]
    link = re.search(r'/reviews/1/(check\?paper[^"]+)', read("papers?search=crohn&order=title"))[1]
    assert f'data-listed="{[lab.paper(key).id for key in lab.keys[:2]]}"' in read(link.replace("&amp;", "&"))
    assert "See the papers" in read("check?paper=999", status=404)


def test_a_resolved_conflict_is_listed_with_the_value_that_lost(lab, read):
    assert "Begin with a second coder" in read("coders")
    paper_id = lab.paper(lab.keys[0]).id
    record_opinion(lab.workspace.db, lab.review, paper_id, "second", "participants", ["not reported"])
    assert "Not reported" in read("coders") and "resolved conflict" not in read("coders")
    record_consensus(lab.workspace.db, lab.review, paper_id, "participants", ["10"])
    resolved = read("coders").partition("1 resolved conflict")[2]
    assert "second had" in resolved and "Not reported" in resolved and resolved.count("Agree on this instead") == 1
