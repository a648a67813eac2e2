from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from tagwright_connector.items import Library
from tagwright_connector.notes import NoteContent, NoteField, NoteLabel, render_note, wording_digest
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


def test_the_wording_ignores_markup_but_not_words_or_links():
    html = note("text")
    cleaned = html.replace("<a ", '<a rel="nofollow" ')
    assert wording_digest(html) == wording_digest(f"<div>{cleaned}</div>")
    assert wording_digest(html) != wording_digest(html.replace("ABCD1234", "EFGH5678"))
    assert wording_digest(html) != wording_digest(note("other"))
