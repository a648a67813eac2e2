import pytest

from tagwright_connector.errors import CollectionGone
from tagwright_connector.items import Collection


def papers(scene, **options):
    return scene.client.snapshot(scene.collection, **options).items


def test_a_snapshot_holds_papers_with_their_children(scene, pdf):
    zotero = scene.zotero
    key = zotero.add_paper(scene.collection, "Ward culture", "An abstract.", ["a", "❓ b"], doi="10.1000/x")
    attachment = zotero.attach_pdf(key, pdf())
    note = zotero.add_note(key, "<p>Mine</p>")
    zotero.add_paper(zotero.create_collection("Elsewhere"), "Outside")

    items = papers(scene)

    assert set(items) == {scene.paper, key}
    item = items[key]
    assert (item.title, item.abstract, item.doi) == ("Ward culture", "An abstract.", "10.1000/x")
    assert item.tags == {"a", "❓ b"}
    assert [(each.key, each.title, each.linked) for each in item.attachments] == [(attachment, "Full Text PDF", False)]
    assert [(each.key, each.html) for each in item.notes] == [(note, "<p>Mine</p>")]
    assert scene.client.item(key) == item
    assert scene.client.item(note) is None


def test_an_empty_collection_is_empty(scene):
    assert scene.client.snapshot(scene.zotero.create_collection("Empty")).items == {}


def test_subcollections(scene):
    zotero = scene.zotero
    wave = zotero.create_collection("Wave 2", scene.collection)
    late = zotero.create_collection("Late", wave)
    deep = zotero.add_paper(late, "Deep")
    zotero.add_to_collection(scene.paper, wave)

    assert set(papers(scene)) == {scene.paper, deep}
    assert set(papers(scene, subcollections=False)) == {scene.paper}
    assert Collection(late, "Review/Wave 2/Late") in scene.client.collections()

    zotero.trash_collection(wave)
    assert set(papers(scene)) == {scene.paper}
    assert not {wave, late} & {each.key for each in scene.client.collections()}


@pytest.mark.parametrize("action", ["trash_collection", "erase_collection"])
def test_a_lost_collection_is_never_taken_for_the_whole_library(scene, action):
    papers(scene)
    getattr(scene.zotero, action)(scene.collection)
    with pytest.raises(CollectionGone, match=scene.collection):
        papers(scene)


def test_changes_that_move_no_version_are_seen(scene):
    zotero, old = scene.zotero, f"old {scene.paper}"
    note = zotero.add_note(scene.paper, "<p>Mine</p>")
    zotero.add_tag(scene.paper, old)
    zotero.add_tag(note, old)
    papers(scene)

    zotero.rename_tag_everywhere(old, "new")
    item = papers(scene)[scene.paper]
    assert (item.tags, item.notes[0].tags) == ({"mine", "new"}, {"new"})

    zotero.trash(note)
    assert papers(scene)[scene.paper].notes == ()
    assert scene.client.note(note) is None

    zotero.trash(scene.paper)
    assert papers(scene) == {}
    assert scene.client.item(scene.paper) is None


def test_arrivals_departures_and_edits(scene, pdf):
    zotero = scene.zotero
    older = zotero.add_paper(zotero.create_collection("Elsewhere"), "Older")
    attachment = zotero.attach_pdf(older, pdf())
    note = zotero.add_note(older, "<p>One</p>")
    papers(scene)

    zotero.add_to_collection(older, scene.collection)
    zotero.remove_from_collection(scene.paper, scene.collection)
    assert set(papers(scene)) == {older}
    assert papers(scene)[older].attachments[0].key == attachment

    zotero.edit_note(note, "<p>Two</p>")
    zotero.trash(attachment)
    assert papers(scene)[older].notes[0].html == "<p>Two</p>"
    assert papers(scene)[older].attachments == ()

    zotero.restore(attachment)
    zotero.trash(older)
    assert papers(scene) == {}
    assert scene.client.note(note) is not None
    zotero.restore(older)
    assert papers(scene)[older].attachments[0].key == attachment

    zotero.erase(older)
    assert papers(scene) == {}
    assert scene.client.item(older) is None
    assert scene.client.note(note) is None


def test_a_merge_names_the_duplicate(scene, pdf):
    zotero = scene.zotero
    duplicate = zotero.add_paper(scene.collection, "Night shifts again", tags=["theirs"])
    kept = zotero.attach_pdf(scene.paper, pdf())
    zotero.attach_pdf(duplicate, pdf())
    moved = zotero.attach_pdf(duplicate, pdf("supplement.pdf", "Tables of rotas by ward"), "Supplement")
    note = zotero.add_note(duplicate, "<p>Moves</p>")
    papers(scene)

    zotero.merge(scene.paper, [duplicate])

    (item,) = papers(scene).values()
    assert (item.replaces, item.tags) == ({duplicate}, {"mine", "theirs"})
    assert [each.key for each in (*item.attachments, *item.notes)] == [kept, moved, note]


def test_a_stored_file_is_fetched_until_it_goes(scene, pdf, tmp_path):
    source = pdf("tags & 100% café #1.pdf")
    scene.zotero.attach_pdf(scene.paper, source)
    (attachment,) = papers(scene)[scene.paper].attachments
    assert attachment.file_version
    assert scene.client.fetch_file(attachment, tmp_path / "cache").read_bytes() == source.read_bytes()

    scene.zotero.remove_file(attachment.key)
    assert scene.client.fetch_file(attachment, tmp_path / "other") is None
    assert papers(scene)[scene.paper].attachments[0].file_version is None


def test_a_linked_file_is_followed_on_disk(zotero, connect, pdf, tmp_path):
    client, collection = connect(zotero), zotero.create_collection("Review")
    paper, source = zotero.add_paper(collection, "Linked"), pdf("linked file.pdf")
    zotero.attach_pdf(paper, source, linked=True)

    def attachment():
        return client.snapshot(collection).items[paper].attachments[0]

    first = attachment()
    assert (first.linked, first.filename) == (True, "linked file.pdf")
    assert client.fetch_file(first, tmp_path).samefile(source)
    source.write_bytes(source.read_bytes() + b"\n")
    assert attachment().file_version not in (None, first.file_version)
    source.unlink()
    assert attachment().file_version is None
    assert client.fetch_file(first, tmp_path) is None


def test_a_supplement_added_first_does_not_win(scene, pdf):
    supplement = scene.zotero.attach_pdf(scene.paper, pdf("mmc1.pdf", "Tables"), "PDF")
    main = scene.zotero.attach_pdf(scene.paper, pdf(), "PDF")
    assert [each.key for each in papers(scene)[scene.paper].attachments] == [main, supplement]


def test_works_name_every_paper_of_the_library_by_its_authors_and_year(stand_in, connect):
    collection = stand_in.create_collection("Anywhere")
    key, binned = stand_in.add_paper(collection, "Tides", extra="DOI: 10.1/x"), stand_in.add_paper(collection, "Old")
    people = [("editor", {"lastName": "Fox"}), ("author", {"lastName": "Abe"}), ("author", {"name": "Met Office"})]
    stand_in.edit(key, date="3 May 2015", creators=[{"creatorType": role, **name} for role, name in people])
    stand_in.trash(binned)
    (work,) = connect(stand_in).works()
    assert (work.key, work.label, work.doi) == (key, "Abe and Met Office, 2015", "10.1/x")
