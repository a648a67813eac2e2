import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pydantic import ValidationError

from support.lab import SCHEME
from tagwright_connector.tags import Marks, TagConvention
from tagwright_core.errors import SchemeError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme_files import scheme_from_data

CONVENTION = TagConvention(SCHEME, "trials")


@pytest.mark.parametrize(
    ("tag", "name", "suggested", "known"),
    [
        ("design: RCT", "RCT", False, True),
        ("? design: RCT", "RCT", True, True),
        ("?Design:rct", "RCT", True, True),
        (" DESIGN\u00a0 :  Cohort ", "cohort", False, True),
        ("design: (NONE)", "(none)", False, True),
        ("design: case report", "case report", False, False),
        ("country: UK: Wales", "UK: Wales", False, True),
        ("country: مصر 🇪🇬", "مصر 🇪🇬", False, True),
    ],
)
def test_label_tags_are_read_as_people_type_them(tag, name, suggested, known):
    label = CONVENTION.label(tag)
    assert (label.name, label.suggested, label.known) == (name, suggested, known)


@pytest.mark.parametrize(
    "tag", ["design", "design:", "designs: RCT", "arms: two", "✅ other", "?", "", "! design: RCT"]
)
def test_other_tags_are_not_the_reviews(tag):
    assert not CONVENTION.owns(tag)


@pytest.mark.parametrize(
    ("tag", "status"), [("✅\ufe0f trials", "checked"), ("⚠ Trials", "attention"), ("❓trials", "waiting")]
)
def test_status_tags_are_read_with_or_without_variation_selectors(tag, status):
    assert CONVENTION.status(tag) == status


def test_a_prefix_and_other_marks_keep_reviews_apart():
    other = TagConvention(SCHEME, "second", "b", Marks(suggested="~"))
    tag = other.label_tag(SCHEME.field("design"), "RCT", suggested=True)
    assert tag == "~ b/design: RCT"
    assert other.label(tag).suggested
    assert not CONVENTION.owns(tag) and not other.owns("design: RCT")


def test_marks_must_differ():
    with pytest.raises(ValidationError, match="must differ"):
        Marks(waiting="✅\ufe0f")


def test_a_label_too_long_to_sync_is_refused():
    scheme = scheme_from_data({"fields": {"aim": {"kind": "single", "labels": ["x" * 249]}}}, "long")
    with pytest.raises(SchemeError, match="field 'aim'"):
        TagConvention(scheme, "long").check_lengths()


@given(st.text(), st.booleans())
def test_any_label_survives_being_written_and_read(name, suggested):
    assume(tidy(name))
    label = CONVENTION.label(CONVENTION.label_tag(SCHEME.field("country"), name, suggested))
    assert (label.field.name, fold(label.name), label.suggested) == ("country", fold(name), suggested)
