"""The yes and no of a column that stands for one label."""

import re
from collections.abc import Iterable

from tagwright_core.names import fold
from tagwright_core.scheme import Field

# The last three are how a tick in the Wingdings font is stored.
_TICKS = {*"✓✔☑✅√🗸🗹", "ü", "\uf0fc", "\uf0fe"}
_FILLED = set("●•⬤◉⚫■▪◼⬛◆★*+☒⊠∙⦁⏺🔘🔵🟢◾▲►♦✦⭐")
_LETTER_CROSSES = {"x", "×", "х"}  # the last is Cyrillic
_YES = {"yes", "y", "true", "checked", "wahr", "vrai", "verdadero", "verdadeiro", "ja", "oui", "sí", "si", "sim"}
_NO = {"no", "n", "false", "unchecked", "falsch", "faux", "falso", "nein", "nee", "non", "não", *"-–—−☐□⬜"}
# Alone, these are some people's yes. Beside a tick or a filled mark they are a no.
_EITHER = set("✗✘✕✖❌❎○◯⚪☆⭕◦")


def label_headers(field: Field, label: str) -> list[str]:
    """How a label's column is headed by people, by Google Forms and by REDCap."""
    forms = ("{} {}", "{} [{}]", "{} (choice={})", "{}={}", "{} = {}", *["{} ({})"] * (not label.isdigit()))
    return [form.format(field.name, label) for form in forms]


def ticked(text: str) -> bool | None:
    """None if the text alone is neither a yes nor a no. A count above zero is a yes."""
    text = fold(text)
    if re.fullmatch(r"\d+([.,]0+)?", text):
        return bool(text.strip("0.,"))
    if text in _YES or text in _TICKS or text in _FILLED or text in _LETTER_CROSSES:
        return True
    return False if text in _NO else None


class Marks:
    """What each mark means in one group of label columns."""

    def __init__(self, cells: Iterable[str]) -> None:
        used = set(map(fold, set(cells)))
        self._noes = _EITHER if used & (_TICKS | _FILLED) else set()
        self.writes_noes = any(self.read(text) is False for text in used)
        self.ticks_and_crosses = bool(used & _TICKS and used & _LETTER_CROSSES)

    def read(self, text: str) -> bool | None:
        return False if fold(text) in self._noes else ticked(text)
