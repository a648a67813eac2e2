import pytest

from tagwright_connector.signatures import Owner, Signature, sign, signature

OWNER = Owner(1_800_000_000_000_000, 2)
FIELDS = frozenset({"design", "r&d <spend>", "a, “b”", "נושא"})
SIGNED = sign("<h1>Tagwright</h1>\n<p>RCT</p>", "ABCD2345", OWNER, FIELDS)


def test_a_signature_outlasts_what_zoteros_editor_adds():
    saved = f'<div data-schema-version="9">{SIGNED}\n</div>'
    assert signature(saved, "ABCD2345") == Signature(OWNER, FIELDS)


@pytest.mark.parametrize(
    "edited", [SIGNED.replace("RCT", "cohort"), SIGNED.replace("RCT", "<em>RCT</em>"), SIGNED + "<p>Ask Kim.</p>"]
)
def test_an_edit_breaks_it(edited):
    assert signature(edited, "ABCD2345") is None


def test_it_holds_for_one_item_only():
    assert signature(SIGNED, "WXYZ6789") is None


def test_a_paper_that_quotes_a_signature_cannot_speak_for_the_note():
    quoting = sign("<p>Kept by Tagwright 1-99-00000000.</p>", "ABCD2345", OWNER, ())
    assert signature(quoting, "ABCD2345") == Signature(OWNER, frozenset())


def test_the_older_review_comes_first_until_a_takeover():
    older, newer = Owner(100, 1), Owner(200, 1)
    assert older.outranks(newer) and not newer.outranks(older) and not older.outranks(older)
    assert Owner(200, 2).outranks(older)
