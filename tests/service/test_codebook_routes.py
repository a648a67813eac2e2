"""Reading, changing and handing out codebooks over HTTP."""

import pytest

from support.commands import tagwright
from support.lab import FIELDS, SCHEME, scheme_with
from support.taxonomy import QCET, TAXONOMY
from tagwright.reviews.codebooks import write_scheme
from tagwright_core.scheme_files import load_scheme

REDEFINED = FIELDS | {"design": {"kind": "single", "labels": ["RCT", "cohort", "survey", "case study"]}}


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


def settle(lab):
    key = lab.coded_paper()
    lab.act(key, "accept", field="design", label="RCT")
    return key


def proposal(fields=REDEFINED, **more):
    return {"scheme": {"fields": fields}, "based_on": SCHEME.version, **more}


def test_a_preview_changes_nothing_and_its_confirmation_applies_it_once(lab, api):
    key = settle(lab)
    preview = api.post("/reviews/1/codebook/preview", **proposal())
    assert (preview["outcome"]["reopened"], preview["may_keep"]) == (1, ["design"])
    assert api.get("/reviews/1/codebook")["version"] == SCHEME.version
    api.post("/reviews/1/codebook", **proposal(seen=preview["seen"]))
    assert not lab.judgement(key, "design").settled
    assert "from elsewhere" in api.post("/reviews/1/codebook", 409, **proposal(seen=preview["seen"]))["error"]


def test_a_change_that_would_reopen_more_than_was_shown_is_refused(lab, api):
    preview = api.post("/reviews/1/codebook/preview", **proposal())
    key = settle(lab)
    api.post("/reviews/1/codebook", 409, **proposal(seen=preview["seen"]))
    assert (lab.review.scheme, lab.judgement(key, "design").settled) == (SCHEME, True)


def test_a_kept_field_stays_settled(lab, api):
    key = settle(lab)
    preview = api.post("/reviews/1/codebook/preview", **proposal(keep=["design"]))
    api.post("/reviews/1/codebook", **proposal(keep=["design"], seen=preview["seen"]))
    assert lab.review.scheme.field("design").label("case study") and lab.judgement(key, "design").settled


@pytest.mark.parametrize("format", ["xlsx", "toml"])
@pytest.mark.parametrize("scheme", [load_scheme("trials"), QCET], ids=["trials", "tree"])
def test_a_downloaded_codebook_reads_back_as_the_same_scheme(api, scheme, format):
    file = api.send("POST", "/codebooks/file", json={"scheme": scheme.model_dump(mode="json"), "format": format})
    assert api.post("/codebooks/read", upload=api.upload(f"a.{format}", file.data))["version"] == scheme.version


def test_codebooks_come_from_shipped_schemes_taxonomies_and_coded_sheets(api):
    assert "scoping" in [each["name"] for each in api.get("/codebooks")["schemes"]]
    taxonomy = api.upload("tree.txt", TAXONOMY)
    read = api.post("/codebooks/read", shipped="qcet", taxonomy=taxonomy)
    assert any(column["tree"] for field in read["scheme"]["fields"] for column in field["fields"])
    coded = api.upload("coded.csv", "title,design\nA,RCT\nB,RCT\nC,RCT\n")
    assert api.post("/codebooks/read", upload=coded, draft=True)["scheme"]["fields"][0]["name"] == "design"
    assert api.post("/codebooks/read", 400, upload=coded)["error"].startswith("coded.csv is not a codebook")
    api.post("/codebooks/read", 404, shipped="../scheme.toml")


def test_the_file_that_a_review_began_with_is_known_to_be_behind(lab, api, tmp_path):
    write_scheme(first := tmp_path / "first.toml", SCHEME)
    source = {"upload": api.upload("first.toml", first.read_bytes()), "review_id": 1}
    assert api.post("/codebooks/read", **source)["warnings"] == []
    lab.apply(scheme_with(country=None))
    assert "takes back the changes" in api.post("/codebooks/read", **source)["warnings"][0]
    assert "takes back the changes" in tagwright("scheme", "apply", first, "--dry-run").stderr
