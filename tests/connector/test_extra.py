import json
import os

import httpx2
import pytest

from tagwright_connector.errors import UnsafeWrite
from tagwright_connector.extra import ExtraRules

REWRITTEN = [
    "DOI: 10.1000/invented",
    "my remark\nPMID: 123",
    "Citation Key: example2021",
    "citationKey:example2021",
    "{:volume: 3}",
    "issued: 2021",
    "container-title: A Journal",
    "type: dataset",
    "Type: article-journal",
]
LEFT_ALONE = [
    "",
    "a remark without a name",
    "arXiv: 2101.00001",
    "tex.ids: x\nCited by: 12",
    "original-date: 1999",  # not a field of articles
    "ISBN: 978-0-00-000000-2",
    "title: Another",  # the field is taken
    "note: read twice",
    "author: Example || Ada",
    "URL: https://example.org/x",  # the name runs to the second colon
    "remark\n DOI: 10.1000/indented",
    "DOI:",
    "type: article",
    "type: Dataset",
    "type: something else",
]


def patch_regardless(zotero, key):
    with httpx2.Client(trust_env=False) as http:
        read = http.get(f"{zotero.api_url}/users/0/items/{key}")
        headers = {"Zotero-Server-ID": read.headers["Zotero-Server-ID"], "Zotero-API-Key": zotero.key}
        http.patch(read.url, headers=headers, json={"version": read.json()["version"], "tags": []}).raise_for_status()


@pytest.mark.parametrize("extra", REWRITTEN)
def test_an_item_that_zotero_would_rewrite_is_held(zotero, connect, extra):
    client, collection = connect(zotero), zotero.create_collection("Review")
    key = zotero.add_paper(collection, "Paper", tags=["mine"], extra=extra)
    before = zotero.data(key)

    assert extra.splitlines()[-1] in client.snapshot(collection).items[key].unsafe_to_write
    with pytest.raises(UnsafeWrite, match="Extra"):
        client.change_tags(key, ["new"], [])
    with pytest.raises(UnsafeWrite):
        client.trash(key)
    assert client.change_tags(key, ["mine"], []) == {"mine"}
    client.create_note(key, "<p>A note does not touch its parent.</p>", [])
    assert zotero.data(key) == before

    patch_regardless(zotero, key)
    assert zotero.data(key).get("extra") != extra


@pytest.mark.parametrize("extra", LEFT_ALONE)
def test_any_other_item_is_written(zotero, connect, extra):
    client = connect(zotero)
    key = zotero.add_paper(zotero.create_collection("Review"), "Paper", extra=extra)
    before = zotero.data(key)

    assert client.item(key).unsafe_to_write == ""
    client.change_tags(key, ["new"], [])

    after = zotero.data(key)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    assert changed - {"version", "dateModified"} == {"tags"}


def test_a_line_is_harmless_once_its_field_is_filled(zotero, connect):
    key = zotero.add_paper(zotero.create_collection("Review"), "Paper", extra="DOI: 10.1000/a", doi="10.1000/b")
    connect(zotero).change_tags(key, ["new"], [])
    assert (zotero.data(key)["extra"], zotero.data(key)["DOI"]) == ("DOI: 10.1000/a", "10.1000/b")


def test_the_web_api_holds_nothing(web_stand_in, connect):
    key = web_stand_in.add_paper(web_stand_in.create_collection("Review"), "Paper", extra="DOI: 10.1000/a")
    client = connect(web_stand_in)
    client.change_tags(key, ["new"], [])
    assert (client.item(key).unsafe_to_write, client.item(key).doi) == ("", "10.1000/a")


def test_without_a_schema_any_named_line_holds_the_item(stand_in, connect):
    key = stand_in.add_paper(stand_in.create_collection("Review"), "Paper", extra="arXiv: 2101.00001")
    stand_in.fail_next(404, path="/schema")
    with pytest.raises(UnsafeWrite):
        connect(stand_in).change_tags(key, ["new"], [])


SAVE_EACH_LINE = """
return lines.map((line) => {
    const item = new Zotero.Item(type);
    item.libraryID = Zotero.Libraries.userLibraryID;
    for (const field of filled) item.setField(field, "7");
    item.setField("extra", line);
    const before = item.toJSON();
    item.fromJSON({ ...before }, { strict: false });
    return [before, item.toJSON().extra !== before.extra];
});
"""


@pytest.mark.skipif(not os.environ.get("ZOTERO_BIN"), reason="ZOTERO_BIN does not name a Zotero")
@pytest.mark.parametrize("zotero", ["real"], indirect=True)
def test_the_rules_agree_with_zotero_on_every_name_in_its_schema(zotero):
    schema = httpx2.get(f"{zotero.api_url}/schema", trust_env=False, timeout=60).json()
    rules, csl = ExtraRules(schema), schema["csl"]
    fields_of = {entry["itemType"]: entry["fields"] for entry in schema["itemTypes"]}
    names = {name for fields in fields_of.values() for field in fields for name in field.values()}
    lines = [f"{name}: 12" for name in sorted({*names, *csl["fields"]["text"], *csl["fields"]["date"], *csl["names"]})]
    lines += [f"type: {name}" for name in (*fields_of, *csl["types"])] + ["DOI: é:b", "DOI: a~b:c", "DOI : x"]

    for kind in sorted(fields_of.keys() - {"note", "attachment", "annotation"}):
        for filled in ([], [field["field"] for field in fields_of[kind] if field["field"] != "accessDate"]):
            cases = zotero.run(f"const [type, filled, lines] = {json.dumps([kind, filled, lines])};{SAVE_EACH_LINE}")
            assert {rewritten for _, rewritten in cases} == {True, False}
            assert [data for data, rewritten in cases if rules.takes(data["extra"], data) != rewritten] == []
