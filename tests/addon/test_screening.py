"""Screening a collection inside a real Zotero, by keys and by tags."""

import pytest

from support.screening import CRITERIA, Screen, invented
from support.waiting import wait_for


@pytest.fixture
def screen(rig):
    """Eight records, of which the last two are relevant, with the likeliest in view."""
    collection = rig.zotero.create_collection("Search results")
    below = rig.zotero.create_collection("Embase", parent=collection)
    for number in range(8):
        rig.zotero.add_paper(below if number % 2 else collection, *invented(number, relevant=number > 5))
    screen = Screen(rig.workspace, collection={"key": collection}, reasons=["off topic", "animals"])
    rig.serve()
    rig.run(f"await ZoteroPane.collectionsView.selectCollection(findCollection('{collection}').id)")
    wait_for(lambda: rig.run("return menu('zotero-collectionmenu').some((item) => item.label === 'Screen Records')"))
    rig.choose("zotero-collectionmenu", "Screen Records")
    return screen


def shown(rig):
    return rig.run("return screening()?.textContent ?? ''")


def in_view(rig, words="Not screened"):
    """The key of the record that has the keyboard, once the pane says these words."""
    script = """const [item] = ZoteroPane.getSelectedItems();
        const drawn = item && screening()?.querySelector(".tw-title")?.textContent === item.getField("title");
        return drawn && document.activeElement === screening() && item.key"""
    return wait_for(lambda: words in shown(rig) and rig.run(script))


def decisions(rig, key):
    return {tag for tag in rig.zotero.tags(key) if ":" in tag}


def test_records_are_screened_by_keys_likeliest_first_and_undone(rig, screen):
    keys = [in_view(rig)]
    assert CRITERIA in shown(rig) and "Naps for nurses" in screen.record(keys[0])["title"]
    for done, key in enumerate("i2d", 1):
        rig.press(key, key)  # pressed twice, it still decides one record
        wait_for(lambda: in_view(rig) != keys[-1])
        keys.append(in_view(rig))
        assert screen.summary()["counts"]["unscreened"] == 8 - done
    wanted = [{"screening: include"}, {"screening: exclude", "exclusion reason: animals"}, {"screening: defer"}, set()]
    wait_for(lambda: [decisions(rig, key) for key in keys] == wanted)
    assert "3 of 8 screened, 1 included" in shown(rig) and screen.summary()["advice"]["message"] in shown(rig)
    rig.press("l")
    assert in_view(rig, "going through the deferred") == keys[2]
    for key in reversed(keys[:3]):
        rig.press("u")
        wait_for(lambda key=key: in_view(rig) == key and not decisions(rig, key))
    assert screen.summary()["counts"]["unscreened"] == 8


def test_a_tag_screens_a_record_and_the_pane_follows(rig, screen):
    key = in_view(rig)
    rig.zotero.add_tag(key, "screening: include")
    wait_for(lambda: "1 of 8 screened" in shown(rig))
    assert screen.record(key)["outcome"] == "included" and "Included" in shown(rig)
