import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagwright_connector.errors import ItemChanged, ZoteroError
from tagwright_core.paper import Place

PLACE = Place(page=1, rects=((72.0, 697.5, 283.25, 711.0),), from_top=130.9)


def test_a_delta_keeps_other_tags_and_their_types(scene):
    zotero = scene.zotero
    zotero.add_tag(scene.paper, "from the publisher", automatic=True)
    zotero.add_tag(scene.paper, "? design: survey")

    after = scene.client.change_tags(scene.paper, ["? design: RCT", "mine"], ["? design: survey", "absent"])

    assert after == {"mine", "from the publisher", "? design: RCT"}
    types = {tag["tag"]: tag.get("type", 0) for tag in zotero.data(scene.paper)["tags"]}
    assert types == {"mine": 0, "from the publisher": 1, "? design: RCT": 0}


def test_the_tags_returned_are_those_stored(scene):
    names = [" padded ", "cafe\u0301", "RCT", "rct", "a || b", "-minus", "⚠️ مراجعة", "x" * 255, "😀" * 255]
    assert scene.client.change_tags(scene.paper, names, []) == scene.zotero.tags(scene.paper)
    assert scene.client.change_tags(scene.paper, [], names) == scene.zotero.tags(scene.paper) == {"mine"}


@pytest.mark.parametrize("name", ["x" * 256, " ", "half \ud83d"], ids=["long", "blank", "broken"])
def test_a_tag_that_cannot_sync_is_refused(scene, name):
    with pytest.raises(ZoteroError, match="1 to 255"):
        scene.client.change_tags(scene.paper, ["fine", name], ["mine"])
    assert scene.zotero.tags(scene.paper) == {"mine"}


def test_only_watched_tags_must_be_as_expected(scene):
    def change(expected):
        return scene.client.change_tags(scene.paper, ["design: b"], [], expected, lambda name: "design" in name)

    scene.zotero.add_tag(scene.paper, "design: a")
    with pytest.raises(ItemChanged):
        change(frozenset())
    assert scene.zotero.tags(scene.paper) == {"mine", "design: a"}
    assert change(frozenset({"design: a"})) == {"mine", "design: a", "design: b"}


@pytest.mark.parametrize("action", ["trash", "erase"])
def test_nothing_is_written_to_a_paper_that_is_gone(scene, action):
    getattr(scene.zotero, action)(scene.paper)
    with pytest.raises(ItemChanged):
        scene.client.change_tags(scene.paper, ["late"], [])
    with pytest.raises(ItemChanged):
        scene.client.create_note(scene.paper, "<p>Late</p>", [])
    scene.client.trash(scene.paper)


def test_threads_lose_none_of_one_anothers_tags(scene):
    def work(number):
        scene.client.change_tags(scene.paper, [f"t{number}"], [])
        return set(scene.client.snapshot(scene.collection).items)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == [{scene.paper}] * 12
    assert scene.zotero.tags(scene.paper) == {"mine", *(f"t{number}" for number in range(12))}


def test_the_life_of_a_note(scene):
    client = scene.client
    note = client.create_note(scene.paper, "<p>One\x0c</p>\n", ["tagwright"])
    assert (note.html, note.tags) == ("<p>One</p>", {"tagwright"})
    assert client.note(note.key) == note
    assert client.update_note(note.key, note.html + "\n", note.html) == note

    updated = client.update_note(note.key, " <p>Two</p><!-- aside -->", note.html)
    assert "<p>Two</p>" in updated.html
    assert scene.zotero.notes(scene.paper) == [{"key": note.key, "html": updated.html, "tags": {"tagwright"}}]

    client.trash(note.key)
    client.trash(note.key)
    assert scene.zotero.notes(scene.paper) == []
    assert scene.zotero.data(note.key)["deleted"]
    with pytest.raises(ItemChanged):
        client.update_note(note.key, "<p>Three</p>", updated.html)


def test_a_note_that_a_person_edited_is_theirs(scene):
    note = scene.client.create_note(scene.paper, "<p>Ours</p>", [])
    scene.zotero.edit_note(note.key, "<p>Theirs</p>")
    with pytest.raises(ItemChanged):
        scene.client.update_note(note.key, "<p>Ours again</p>", note.html)
    assert scene.client.note(note.key).html == "<p>Theirs</p>"


def test_a_note_too_long_to_sync_is_refused(scene):
    with pytest.raises(ZoteroError, match="500,000"):
        scene.client.create_note(scene.paper, "x" * 500_001, [])
    assert scene.zotero.notes(scene.paper) == []


def test_the_life_of_a_highlight(scene, pdf):
    client, attachment = scene.client, scene.zotero.attach_pdf(scene.paper, pdf())
    assert client.highlights(attachment) == []

    highlight = client.create_highlight(attachment, "240 nurses", PLACE, "design: RCT", "#A28AE5", ["evidence"])

    assert client.highlights(attachment) == [highlight]
    assert (highlight.text, highlight.comment, highlight.color) == ("240 nurses", "design: RCT", "#a28ae5")
    assert json.loads(highlight.position) == {"pageIndex": 0, "rects": [[72.0, 697.5, 283.25, 711.0]]}
    assert scene.zotero.highlights(attachment)[0]["annotationSortIndex"] == "00000|000000|00130"
    assert len(client.snapshot(scene.collection).items[scene.paper].attachments) == 1

    client.trash(highlight.key)
    assert client.highlights(attachment) == scene.zotero.highlights(attachment) == []
    scene.zotero.erase(attachment)
    assert client.highlights(attachment) == []


@pytest.mark.parametrize(
    ("place", "color"),
    [
        (Place(1, ()), "#a28ae5"),
        (Place(0, PLACE.rects), "#a28ae5"),
        (Place(1, ((0, 0, 1, float("nan")),)), "#a28ae5"),
        (PLACE, "purple"),
    ],
)
def test_a_highlight_that_could_not_be_shown_is_refused(faulty, pdf, place, color):
    attachment = faulty.zotero.attach_pdf(faulty.paper, pdf())
    with pytest.raises(ZoteroError):
        faulty.client.create_highlight(attachment, "text", place, "", color, [])
    assert faulty.zotero.writes == []


def test_threads_take_turns_rather_than_trust_the_version_check(faulty):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: faulty.client.change_tags(faulty.paper, [f"t{number}"], []), range(20)))
    assert [method for method, _ in faulty.zotero.requests[-40:]] == ["GET", "PATCH"] * 20
