from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwright_connector.items import Library
from tagwright_connector.notes import NoteContent, NoteField, NoteLabel, note_digest, render_note
from tagwright_core.paper import Evidence, Place

KEPT_BY_ZOTERO = {"h1", "h2", "p", "ul", "li", "strong", "em", "blockquote", "a", "table", "tr", "th", "td"}
MY_LIBRARY = Library()


def note(text, library=MY_LIBRARY, page=3):
    evidence = [Evidence(text, text, "v1", (Place(page, ()),))]
    field = NoteField(text, [NoteLabel(text, text, text, evidence)], [[text], [text]], [text], evidence)
    return render_note(NoteContent(text, [text], [text], [field], text, [(text, text)], library, "ABCD1234"))


@given(st.text() | st.sampled_from(["<script>x</script>", '"><img src=x>', "</p><h3>", "&lt;"]))
def test_no_text_becomes_markup(text):
    elements = list(ElementTree.fromstring(f"<note>{note(text)}</note>").iter())[1:]
    assert {element.tag for element in elements} <= KEPT_BY_ZOTERO
    links = {value for element in elements for value in element.attrib.values()}
    assert links == {"zotero://open-pdf/library/items/ABCD1234?page=3"}


def test_links_in_a_group_name_the_group():
    assert "zotero://open-pdf/groups/7/items/ABCD1234?page=3" in note("text", Library("group", 7))


def test_huge_text_stays_below_what_zotero_syncs():
    assert len(note("word " * 200_000)) < 500_000


def test_the_digest_outlasts_being_saved_by_zotero():
    html = note("text")
    saved = html.replace("<a ", '<a rel="nofollow" ').replace("<li>", "<li>\n").replace("<td>", "<td><p>")
    assert note_digest(html) == note_digest(f'<div data-schema-version="9">{saved}</div>')


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("About this note", "About my note"),
        ("About this", "About <em>this</em>"),
        ("About this", 'About <span style="background-color: #ffd400">this</span>'),
        ("<p>", '<p><img data-attachment-key="ABCD2345">'),
        ("page=3", "page=4"),
    ],
)
def test_the_digest_changes_with_words_formatting_pictures_and_links(old, new):
    assert note_digest(note("text")) != note_digest(note("text").replace(old, new))
