"""Snapshots are whole, and cheap when little has changed."""

import random

import pytest

from tagwright_connector.errors import CollectionGone, ZoteroUnavailable


def snapshot(scene):
    return scene.client.snapshot(scene.collection)


def requests_for_snapshot(scene):
    scene.zotero.requests.clear()
    snapshot(scene)
    return len(scene.zotero.requests)


def fill(scene, count):
    for number in range(count):
        paper = scene.zotero.add_paper(scene.collection, f"Paper {number}")
        scene.zotero.add_attachment(paper, b"x", filename="paper.pdf")
        scene.zotero.add_note(paper, "<p>Note</p>")


def test_an_idle_pass_makes_few_requests_and_has_no_file_hashed(faulty):
    fill(faulty, 230)
    items = snapshot(faulty).items
    assert (len(items), sum(len(item.attachments) + len(item.notes) for item in items.values())) == (231, 460)
    hashed = faulty.zotero.files_hashed

    assert requests_for_snapshot(faulty) == (1 if faulty.zotero.flavour == "web" else 6)
    faulty.zotero.add_tag(faulty.paper, "new")
    assert requests_for_snapshot(faulty) <= 6
    assert snapshot(faulty).items[faulty.paper].tags == {"mine", "new"}
    assert faulty.zotero.files_hashed == hashed


def test_an_edit_between_pages_skips_nothing(faulty):
    keys = [faulty.zotero.create_collection(f"C{number}") for number in range(130)]
    faulty.zotero.before_request(lambda: None)
    faulty.zotero.before_request(lambda: faulty.zotero.erase_collection(keys[-1]))
    assert {each.key for each in faulty.client.collections()} >= {faulty.collection, *keys[:-1]}


@pytest.mark.parametrize("path", ["/collections$", "/collections/.*/items$", "/(users|groups)/[0-9]+/items$"])
def test_a_short_listing_is_an_error(faulty, path):
    fill(faulty, 3)

    def cut_short(reply):
        reply.body = dict(list(reply.body.items())[1:]) if isinstance(reply.body, dict) else reply.body[1:]

    faulty.zotero.change_reply(cut_short, times=99, path=path)
    with pytest.raises(ZoteroUnavailable, match="no complete listing"):
        snapshot(faulty)
    faulty.zotero.clear_faults()
    assert len(snapshot(faulty).items) == 4


def test_a_collection_erased_while_it_is_read(faulty):
    faulty.zotero.add_paper(faulty.zotero.create_collection("Private"), "Not for the review")
    faulty.zotero.before_request(lambda: faulty.zotero.erase_collection(faulty.collection), path="/items$")
    with pytest.raises(CollectionGone):
        snapshot(faulty)


def test_a_subcollection_erased_while_it_is_read(faulty):
    wave = faulty.zotero.create_collection("Wave", faulty.collection)
    faulty.zotero.add_paper(faulty.zotero.create_collection("Private"), "Not for the review")
    faulty.zotero.before_request(lambda: faulty.zotero.erase_collection(wave), path=f"{wave}/items$")
    assert set(snapshot(faulty).items) == {faulty.paper}


def test_a_paper_that_moves_between_subcollections_while_they_are_read(faulty):
    zotero = faulty.zotero
    first, last = sorted(zotero.create_collection(name, faulty.collection) for name in "AB")
    paper = zotero.add_paper(last, "On the move")
    zotero.before_request(lambda: zotero.edit(paper, collections=[first]), path=f"{last}/items$")
    assert paper in snapshot(faulty).items


def test_a_restored_backup_is_read_afresh(stand_in, connect):
    client, collection = connect(stand_in), stand_in.create_collection("Review")
    paper = stand_in.add_paper(collection, "Paper")
    attachment = stand_in.add_attachment(paper, b"x", filename="paper.pdf")
    backup = stand_in.backup()
    stand_in.edit(attachment, title="Before")
    stand_in.add_tag(paper, "lost")
    before = client.snapshot(collection)

    stand_in.restore_backup(backup)
    stand_in.edit(attachment, title="After")
    after = client.snapshot(collection)

    assert after.library_version < before.library_version
    assert (after.items[paper].tags, after.items[paper].attachments[0].title) == (set(), "After")


def test_a_client_that_remembers_sees_what_a_new_one_sees(scene, connect, pdf):
    zotero, choose = scene.zotero, random.Random(1).choice
    collections = [scene.collection, zotero.create_collection("Wave", scene.collection)]
    papers = [zotero.add_paper(choose(collections), f"Paper {number}") for number in range(4)]
    children = [zotero.add_note(papers[0], "<p>First</p>")]
    tags = [f"{name} {scene.paper}" for name in "abc"]
    actions = [
        lambda: zotero.add_tag(choose(papers + children), choose(tags)),
        lambda: zotero.rename_tag_everywhere(tags[0], tags[1]),
        lambda: zotero.delete_tag_everywhere(tags[2]),
        lambda: zotero.trash(choose(papers + children)),
        lambda: zotero.restore(choose(papers + children)),
        lambda: zotero.add_to_collection(choose(papers), choose(collections)),
        lambda: zotero.remove_from_collection(choose(papers), choose(collections)),
        lambda: children.append(zotero.add_note(choose(papers), "<p>Note</p>")),
        lambda: children.append(zotero.attach_pdf(choose(papers), pdf())),
    ]
    for _ in range(40):
        choose(actions)()
        items = snapshot(scene).items
        assert items == connect(zotero).snapshot(scene.collection).items
        assert items == {key: scene.client.item(key) for key in items}
