"""Raised type as Unicode spells it, so that 10⁶ is not 106 and a citation mark joins no number."""

import re

FIGURES = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_PLAIN = "0123456789+-=().abcdefghijklmnoprstuvwxyz"
_RAISED = FIGURES + "⁺⁻⁼⁽⁾˙ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
_UP = str.maketrans(_PLAIN + "−–", _RAISED + "⁻⁻")
_DOWN = str.maketrans(_RAISED, _PLAIN)
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ORDINAL = re.compile(r"(st|nd|rd|th|er|re|[eè]me)?\W*")
_WORD_END = re.compile(r"[^\W\d_]{4}\Z")


def raised(text: str, before: str) -> str:
    """`text` as it is written after `before`. What can change no number stays as it is: 2nd, Smith†, [4]."""
    if text == "o" and before[-1:].isdecimal():
        return "°"
    has_figure = any(map(str.isdecimal, text))
    if (
        (_ORDINAL.fullmatch(text) and text not in "-−–")
        or (text[0], text[-1]) == ("[", "]")
        or (not has_figure and len(text) > 5)
    ):
        return text
    spelt = text.translate(_UP)
    if any(sign.isalnum() and sign not in _RAISED for sign in spelt):
        if not (has_figure or before[-1:].isdecimal()) or not before:
            return text
        return f"^{text}" if len(text) == 1 else f"^({text})"
    # Searches and models would take a mark for the word's last letter.
    return f" {spelt}" if _WORD_END.search(before[-4:]) and text[0].isalnum() else spelt


def lowered(text: str, before: str) -> str:
    """CO2 and HbA1c stay as people type them; only figures that would join a number are lowered."""
    return text.translate(_LOWERED) if before[-1:].isdecimal() else text


def fraction(above: str, below: str) -> str:
    """On one line, so that a half is not 12. The space keeps it from a whole number before it."""
    return " " + "/".join(part if part.isalnum() else f"({part})" for part in (above.strip(), below.strip()))


def flattened(text: str) -> str:
    """The same length, with nothing raised."""
    return text.translate(_DOWN)
