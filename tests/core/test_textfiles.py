"""Turning bytes into text."""

import pytest

from tagwright_core.textfiles import decode

WESTERN = ["Café", "España", "Côte d’Ivoire", "São Tomé e Príncipe", "Tromsø", "Größe", "€20", "12 ± 3 µg", "½ day"]


def sheet(value):
    return f"title;country\nBright break rooms and sleep in night staff;{value}\n"


@pytest.mark.parametrize("value", WESTERN)
def test_western_windows_text_reads_rightly_and_is_named(value):
    assert decode(sheet(value).encode("cp1252")) == (sheet(value), "cp1252")


@pytest.mark.parametrize("mark", ["×", "•", "–", "±", "½", "é"])
def test_a_western_sheet_that_is_mostly_signs_is_read(mark):
    text = "id;a;b;c\n" + f"Müller;{mark};{mark};{mark}\n" * 20
    assert decode(text.encode("cp1252")) == (text, "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text", [sheet("€20"), sheet("Россия; 日本"), "key,a,b\n" + "1,✓,●\n" * 40, "# coding: cp1252 é", ""]
)
def test_unicode_needs_no_second_look(text, encoding):
    assert decode(text.encode(encoding)) == (text, "")


@pytest.mark.parametrize("mark", "✓✔✗☑●√×")
@pytest.mark.parametrize("form", ["key,a,b\n1,{0},\n2,,{0}\n", "id,x\n1,{0}\n", "{0}{0}{0}"])
def test_a_few_tick_marks_in_utf_8_are_not_taken_for_western_text(form, mark):
    assert decode(form.format(mark).encode()) == (form.format(mark), "")


@pytest.mark.parametrize(("value", "encoding"), [("Россия и Казахстан", "cp1251"), ("Ελλάδα και Κύπρος", "cp1253")])
def test_another_alphabet_is_refused_until_its_encoding_is_named(value, encoding):
    with pytest.raises(UnicodeError):
        decode(sheet(value).encode(encoding))
    assert decode(sheet(value).encode(encoding), encoding).text == sheet(value)
