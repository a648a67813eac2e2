"""The HTTP API, and decisions made through it."""

import re

import pytest

from support.lab import CHECKED, SUGGESTED, WAITING
from tagwright.web.api.app import ROUTES, create_app
from tagwright.web.scheduler import Service
from tagwright_core.engines.base import Judgement

TOKEN = {"Authorization": "Bearer right"}


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


@pytest.fixture
def client(lab):
    return create_app(Service(lab.workspace), "right").test_client()


@pytest.fixture
def call(client):
    def call(method, path, body=None, status=200):
        response = client.open(f"/api/v1{path}", method=method, json=body, headers=TOKEN)
        assert response.status_code == status, response.text
        return response.json

    return call


@pytest.fixture
def key(lab):
    return lab.coded_paper()


@pytest.fixture
def act(lab, key, call):
    def act(kind, status=200, **body):
        return call("POST", f"/papers/{lab.paper(key).id}/actions", {"kind": kind, **body}, status)

    return act


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer rïght"}, 401),
        ({**TOKEN, "Host": "evil.example"}, 403),
        ({**TOKEN, "Host": "localhost.evil.example"}, 403),
        ({**TOKEN, "Origin": "https://evil.example"}, 403),
        ({**TOKEN, "Origin": "http://localhost:9"}, 403),
        ({**TOKEN, "Origin": "null"}, 403),
    ],
)
def test_every_route_refuses_strangers(client, headers, status):
    requests = [(route.method, re.sub(r"\{\w+\}", "1", route.path)) for route in ROUTES] + [("GET", "/openapi.json")]
    answers = {client.open(f"/api/v1{path}", method=method, headers=headers).status_code for method, path in requests}
    assert answers == {status}


def test_the_description_lists_every_route_with_schemas_that_exist(call):
    description = call("GET", "/openapi.json")
    assert sum(map(len, description["paths"].values())) == len(ROUTES)
    assert set(re.findall(r"#/components/schemas/([\w-]+)", str(description))) <= set(
        description["components"]["schemas"]
    )


def test_a_paper_is_found_by_its_key_and_shows_labels_with_evidence(lab, key, call):
    lab.coded_paper()
    (line,) = call("GET", f"/reviews/{lab.review_id}/papers?key={key}")["papers"]
    design = call("GET", f"/papers/{line['id']}")["fields"][0]
    first = design["labels"][0]
    assert (first["name"], first["standing"], first["confidence"]) == ("RCT", "suggested", 0.9)
    assert first["evidence"][0]["quote"].startswith("Adults were randomised")
    assert call("GET", "/status")["reviews"][0]["waiting"] == 2


def test_decisions_become_tags_and_are_not_harvested_a_second_time(lab, key, act):
    act("accept", field="design", label="survey", coder="ab")
    act("accept", field="Design", label="COHORT", coder="ab")
    act("reject", field="outcome", label="pain", coder="ab")
    assert act("check", coder="ab")["status"] == "checked"
    history = lab.verdicts(key)
    lab.sync()
    assert lab.zotero.tags(key) == {"design: cohort", "outcome: sleep", CHECKED}
    assert lab.verdicts(key) == history
    assert lab.examples()[key]["design"] == Judgement({"cohort"}, settled=True)


def test_an_action_sent_twice_is_recorded_once(lab, key, act):
    for _ in range(2):
        act("accept", id="same-action", field="design", label="RCT")
    assert len(lab.verdicts(key)) == 1


@pytest.mark.parametrize(
    "action",
    [
        {"kind": "accept", "field": "design", "label": "survey"},
        {"kind": "reject", "field": "outcome", "label": "pain"},
        {"kind": "none", "field": "outcome"},
        {"kind": "confirm", "field": "outcome"},
        {"kind": "rows", "field": "arms", "rows": [{"name": "yoga"}]},
        {"kind": "check"},
    ],
    ids=lambda action: action["kind"],
)
def test_every_action_can_be_undone(lab, key, act, call, action):
    act(id="the-action", **action)
    lab.sync()
    assert lab.examples()
    call("POST", f"/papers/{lab.paper(key).id}/actions/the-action/undo")
    lab.sync()
    assert (lab.examples(), lab.zotero.tags(key)) == ({}, SUGGESTED | {WAITING})


def test_an_action_is_not_undone_over_a_later_tag_edit(lab, key, act, call):
    act("accept", id="the-action", field="design", label="survey")
    lab.sync()
    lab.edit(key, add=["design: cohort"], remove=["design: survey"])
    call("POST", f"/papers/{lab.paper(key).id}/actions/the-action/undo", status=409)


def test_rows_settle_a_records_field_and_unchanged_rows_keep_their_verdict(lab, key, act):
    yoga, rest = {"name": "yoga", "role": "active"}, {"name": "rest", "role": "control"}
    act("rows", field="arms", rows=[yoga, {"name": "typo"}])
    act("rows", field="arms", rows=[yoga, {"Name": "rest", "role": "Control"}])
    assert lab.examples()[key] == {"arms": Judgement(settled=True, rows=(yoga, rest))}
    assert [decision for *_, decision in lab.verdicts(key)].count("yes") == 3


def test_accepting_without_checking_teaches_nothing(lab, act):
    assert act("check", unchecked=True)["status"] == "checked"
    assert lab.examples() == {}


@pytest.mark.parametrize(
    ("action", "status", "message"),
    [
        ({"kind": "accept", "field": "design", "label": "cohorts"}, 400, "Did you mean 'cohort'"),
        ({"kind": "accept", "field": "country", "label": "x" * 255}, 400, "too long"),
        ({"kind": "accept", "field": "size", "label": "big"}, 404, "no field 'size'"),
        ({"kind": "confirm", "field": "country"}, 409, "no value"),
        ({"kind": "check", "coding_id": 99}, 409, "have changed"),
        ({"kind": "rows", "field": "arms", "rows": [{"dose": "1"}]}, 400, "no column 'dose'"),
        ({"kind": "explode"}, 400, "'kind' should be"),
    ],
)
def test_a_bad_action_says_why_and_records_nothing(lab, key, act, action, status, message):
    assert message in act(status=status, **action)["error"]
    assert lab.verdicts(key) == []


def test_malformed_and_oversized_requests_get_json_errors(client):
    for data, status in ((b"{not json", 400), (b" " * 3 * 2**20, 413)):
        response = client.post("/api/v1/papers/1/actions", data=data, headers=TOKEN)
        assert (response.status_code, bool(response.json["error"])) == (status, True)
    assert client.get(f"/api/v1/papers/{10**30}", headers=TOKEN).status_code == 404


def test_the_next_paper_is_an_unchecked_one_that_was_not_skipped(lab, key, act, call):
    other = lab.paper(lab.coded_paper()).id
    act("check")
    assert call("POST", f"/reviews/{lab.review_id}/next", {})["paper"]["id"] == other
    assert call("POST", f"/reviews/{lab.review_id}/next", {"skip": [other]})["paper"] is None
