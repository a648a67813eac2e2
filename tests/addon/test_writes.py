"""Writes through the add-on, inside a real Zotero."""

import json
import time

import httpx2
import pytest

from support.lab import SUGGESTED, WAITING
from support.pdfs import write_pdf
from tagwright_connector.addon_writes import CONTENT_TYPE, PROTOCOL, signature
from tagwright_connector.errors import ItemChanged, WriteUncertain, ZoteroError, ZoteroRefused
from tagwright_connector.items import Library

METHODS = "We randomised eighty adults to exercise or rest, and asked them about pain and sleep each week. "
EXTRA = "DOI: 10.1000/invented\ntype: dataset\nCitation Key: mine2024"


@pytest.fixture
def client(rig):
    return rig.workspace.client(rig.review)


def test_a_pass_writes_tags_a_note_and_highlights_and_leaves_extra_alone(make_rig, tmp_path):
    rig = make_rig(highlights=True)
    key = rig.add_paper(extra=EXTRA, tags=["mine"])
    pdf = write_pdf(
        tmp_path / "a.pdf", "A trial of exercise and rest", "Adults took part.", [("1 Methods", METHODS * 3)]
    )
    attachment = rig.zotero.attach_pdf(key, pdf)
    rig.sync()
    data = rig.zotero.data(key)
    assert rig.zotero.tags(key) == {"mine", WAITING, *SUGGESTED}
    assert (data["extra"], data["itemType"]) == (EXTRA, "journalArticle")
    assert [each["annotationText"][:13] for each in rig.zotero.highlights(attachment)] == ["We randomised"]
    before = rig.note(key)
    rig.edit(key, remove=SUGGESTED)
    assert rig.note(key) != before and rig.zotero.highlights(attachment) == []
    assert rig.sync().writes == 0


def test_a_tag_added_during_a_write_survives_a_hundred_times(rig, client):
    """The person's edit begins at a later step of the write each round, until it has met every step."""
    key = rig.add_paper(extra=EXTRA, tags=["ours 0"])
    rig.run(
        f"""const item = findItem("{key}"), query = Zotero.DB.queryAsync;
        const race = (Zotero.testRace = {{ round: 0, steps: -1, during: 0, edits: [] }});
        const edit = () => {{
          race.during += Zotero.DB.inTransaction();
          item.addTag(`mine ${{++race.round}}`);
          race.edits.push(item.saveTx());
        }};
        item.save = async function (options) {{
          if (!options?.notifierData) return Zotero.Item.prototype.save.call(this, options);
          let steps = 0;
          const at = race.steps < 0 ? 0 : race.round % race.steps, round = race.round;
          Zotero.DB.queryAsync = function (...all) {{
            if (steps++ === at) edit();
            return query.apply(this, all);
          }};
          try {{
            return await Zotero.Item.prototype.save.call(this, options);
          }} finally {{
            delete Zotero.DB.queryAsync;
            race.steps = Math.max(race.steps, steps);
            if (race.round === round) edit();
          }}
        }};"""
    )
    for number in range(1, 101):
        ours = f"ours {number - 1}"
        client.change_tags(key, [f"ours {number}"], [ours], frozenset([ours]), lambda tag: tag.startswith("ours"))
        stored = rig.run(
            f"""await Promise.all(Zotero.testRace.edits);
            const sql = "SELECT name FROM itemTags JOIN tags USING (tagID) WHERE itemID = ?";
            return Zotero.DB.columnQueryAsync(sql, findItem("{key}").id);"""
        )
        assert set(stored) == {f"ours {number}", *(f"mine {each}" for each in range(1, number + 1))}
    race = rig.run("return { ...Zotero.testRace, edits: [] }")
    assert race["during"] == 100 and 3 < race["steps"] < 50
    assert rig.zotero.data(key)["extra"] == EXTRA


def test_a_write_stops_at_a_watched_change_and_keeps_tag_types(rig, client):
    key = rig.add_paper(tags=["design: RCT"])
    rig.zotero.add_tag(key, "imported", automatic=True)
    owns = rig.review.convention.owns
    with pytest.raises(ItemChanged):
        client.change_tags(key, ["new"], [], frozenset(), owns)
    with pytest.raises(ItemChanged):
        client.change_tags(key, ["new"], [], frozenset({"design: RCT", "design: cohort"}), owns)
    after = client.change_tags(key, ["imported", "naïve ✅"], ["design: RCT"], frozenset({"design: RCT"}), owns)
    assert after == rig.zotero.tags(key) == {"imported", "naïve ✅"}
    assert {"tag": "imported", "type": 1} in rig.zotero.data(key)["tags"]


def test_a_persons_note_paper_and_trash_are_left_alone(rig, client):
    key = rig.add_paper()
    note = client.create_note(key, "<p>Ours</p>", ["marker"])
    assert client.note(note.key) == note
    rig.zotero.edit_note(note.key, "<p>Theirs</p>")
    with pytest.raises(ItemChanged):
        client.update_note(note.key, "<p>Newer</p>", note.html)
    with pytest.raises(ZoteroError, match="Only notes and highlights"):
        client.trash(key)
    assert rig.note(key) == "<p>Theirs</p>"
    rig.zotero.trash(key)
    with pytest.raises(ItemChanged):
        client.change_tags(key, ["new"], [])
    with pytest.raises(ItemChanged):
        client.create_note(key, "<p>Late</p>", [])


def test_a_failure_while_saving_is_uncertain_and_leaves_no_half_write(rig, client):
    key = rig.add_paper()
    rig.run(f"findItem('{key}')._finalizeSave = async () => {{ throw new Error('The disk is full'); }}")
    with pytest.raises(WriteUncertain):
        client.change_tags(key, ["never seen before"], [])
    assert rig.zotero.tags(key) == set()
    rig.run(f"delete findItem('{key}')._finalizeSave")
    assert client.change_tags(key, ["never seen before"], []) == rig.zotero.tags(key) == {"never seen before"}


def test_groups_are_written_to_unless_read_only(rig):
    for editable in (True, False):
        group = rig.zotero.create_group("Lab", editable)
        key = rig.zotero.add_paper(rig.zotero.create_collection("Shared", group=group), "A paper")
        client = rig.workspace.zotero(Library("group", group))
        if editable:
            client.change_tags(key, ["new"], [])
        else:
            with pytest.raises(ZoteroRefused, match="read-only"):
                client.change_tags(key, ["new"], [])
        assert rig.zotero.tags(key) == ({"new"} if editable else set())


def test_the_endpoint_refuses_a_missing_or_wrong_token_web_pages_and_repeats(rig):
    key = rig.add_paper()
    request = {"protocol": PROTOCOL, "operation": "tags", "library": {"kind": "user"}, "sent_at": time.time()}
    body = json.dumps({**request, "key": key, "add": ["new"], "remove": []}).encode()
    right = {"Tagwright-Signature": signature(rig.home.token(), body)}

    def post(headers):
        url = rig.zotero.api_url.removesuffix("/api") + "/tagwright/write"
        headers = {"Content-Type": CONTENT_TYPE, **headers}
        return httpx2.post(url, content=body, headers=headers, trust_env=False, timeout=60).status_code

    assert rig.run("return Object.keys(Zotero.Server.Endpoints).filter((p) => p.startsWith('/tagwright/'))") == [
        "/tagwright/write"
    ]
    assert post({}) == post({"Tagwright-Signature": signature("wrong", body)}) == 403
    # With this header a page gets past Zotero's own guard.
    page = {**right, "Zotero-Allowed-Request": "1"}
    assert post({**page, "Origin": "null"}) == post({**page, "User-Agent": "Mozilla/5.0"}) == 403
    assert rig.zotero.tags(key) == set()
    assert (post(right), post(right)) == (200, 403)
    assert rig.zotero.tags(key) == {"new"}
