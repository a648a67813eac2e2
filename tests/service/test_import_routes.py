"""Earlier coding over HTTP: a preview, choices, and a confirmation that is held to the preview."""

import pytest

from tagwright.reviews import manage


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


@pytest.fixture
def key(lab):
    return lab.coded_paper(title="Yoga for back pain")


def previewed(api, text, **request):
    request = {"uploads": [api.upload("coded.csv", text)], **request}
    return request, api.post("/reviews/1/imports/preview", **request)


def test_nothing_is_recorded_until_the_preview_is_confirmed_and_then_only_once(lab, key, api):
    request, preview = previewed(api, "title,design\nYoga for back pain,cohort\n", coder="AB")
    assert preview["values"] == [{"title": "Yoga for back pain", "field": "design", "value": "cohort", "coder": "AB"}]
    assert lab.verdicts(key) == []
    assert api.post("/reviews/1/imports", **request, seen=preview["seen"])["report"]["recorded"] == 1
    recorded = lab.verdicts(key)
    api.post("/reviews/1/imports", 409, **request, seen=preview["seen"])
    assert (lab.judgement(key, "design").yes, lab.verdicts(key)) == ({"cohort"}, recorded)


def test_a_conflict_or_a_paper_that_the_preview_did_not_show_stops_the_import(lab, key, api):
    request, preview = previewed(api, "title,design\nYoga for back pain,cohort\nRest for back pain,RCT\n", coder="AB")
    lab.zotero.add_tag(key, "design: survey")
    api.post("/reviews/1/imports", 409, **request, seen=preview["seen"])
    preview = api.post("/reviews/1/imports/preview", **request)
    assert len(preview["report"]["conflicts"]) == 1
    other = lab.add_paper("Rest for back pain")
    api.post("/reviews/1/imports", 409, **request, seen=preview["seen"])
    assert lab.verdicts(other) == []


def test_a_sheet_with_other_headers_is_outlined_so_that_it_can_be_mapped(lab, key, api):
    request, preview = previewed(api, "title,Designs,sleep,Who\nYoga for back pain,trial,x,AB\nPilot,trial,,AB\n")
    assert preview["report"] is None
    assert preview["problem"].startswith("coded.csv has no column") and "--" not in preview["problem"]
    likely = {each["name"]: each["likely"] for each in preview["outlines"][0]["columns"]}
    assert likely == {"title": None, "Designs": ["", "design", ""], "sleep": ["", "outcome", "sleep"], "Who": None}
    mapping = {"fields": {"design": "Designs"}, "columns": {"coder": "Who"}}
    report = api.post("/reviews/1/imports/preview", **request, mapping=mapping)["report"]
    assert (report["unknown_values"][0]["place"], report["unmatched"][0]["name"]) == ("coded.csv, cell B2", "Pilot")
    mapping["values"] = {"design": {"trial": "RCT"}}
    preview = api.post("/reviews/1/imports/preview", **request, mapping=mapping)
    api.post("/reviews/1/imports", **request, mapping=mapping, seen=preview["seen"])
    again = api.post("/reviews/1/imports/preview", **request)
    assert (again["report"]["unchanged"], again["mapping"]) == (1, preview["mapping"])


def test_names_in_the_field_column_and_mapping_files_are_understood(key, api):
    request, preview = previewed(api, "title,field,value\nYoga for back pain,kind of study,RCT\n")
    assert [(each["name"], each["uses"]) for each in preview["outlines"][0]["entries"]] == [("kind of study", [])]
    mapping = api.upload("mapping.toml", '[fields]\ndesign = "kind of study"\n')
    assert api.post("/reviews/1/imports/preview", **request, mapping_upload=mapping)["report"]["recorded"] == 1


def test_a_file_in_another_alphabet_asks_for_its_encoding(lab, api):
    lab.coded_paper(title="Йога при боли в спине")
    request = {"uploads": [api.upload("a.csv", "title,country\nЙога при боли в спине,Россия\n".encode("cp1251"))]}
    assert api.post("/reviews/1/imports/preview", 400, **request)["error"].endswith("choose its encoding.")
    assert api.post("/reviews/1/imports/preview", **request, encoding="cp1251")["values"][0]["value"] == "Россия"


def test_tags_are_imported_as_the_person_maps_them(lab, key, api):
    lab.zotero.add_tag(key, "randomised")
    request = {"tags": True, "mapping": {"tags": {"randomised": "design: RCT"}}}
    api.post("/reviews/1/imports", **request, seen=api.post("/reviews/1/imports/preview", **request)["seen"])
    assert lab.judgement(key, "design").yes == {"RCT"}


def test_bad_requests_and_a_paused_review_say_why(lab, key, api):
    request, _ = previewed(api, "title,design\nYoga for back pain,cohort\n")
    for bad, message in (
        ({}, "either"),
        ({**request, "mapping": 5}, "mapping"),
        ({**request, "mapping": {"fields": {"size": "N"}}}, "not a field"),
        ({**request, "encoding": "klingon"}, "klingon"),
        ({"uploads": ["../../tagwright.sqlite"]}, "pattern"),
    ):
        assert message in api.post("/reviews/1/imports/preview", 400, **bad)["error"]
    manage.pause(lab.workspace, lab.review)
    assert "paused" in api.post("/reviews/1/imports/preview", 409, **request)["error"]
