"""Maths fonts whose signs come out as other characters, as when a page shows "n = 9" and the file says "n ¼ 9"."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from tagwright_core.reading.pages import Word
from tagwright_core.reading.spelling import UNKNOWN

# TeX's symbol font as Advent 3B2 sets it. A glyph named C20 has TeX's code 20, which docling-parse hands on.
_TEX_SYMBOLS = str.maketrans(
    "¼þðÞ½\x8a\x00\x01\x02\x03\x04\x06\x0e\x0f\x11\x14\x15\x18\x19\x1c\x1d!01fgjp",
    "=+()[]-·×*÷±°•≡≤≥∼≈≪≫→′∞{}|√",
) | str.maketrans(dict.fromkeys("~vwz", UNKNOWN))
_TEX_ITALIC = str.maketrans(":;=", ".,/")
_PI = str.maketrans("123456789,.#$abdgmpsxD", "+-×÷=±∓°′<>≤≥αβδγμπσχΔ")
_SYMBOL_LETTERS = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ"
)
_SYMBOL_SIGNS = dict(zip("¢£¥«¬\xad®¯°±²³´µ¶·¸¹º»×Öå", "′≤∞↔←↑→↓°±″≥×∝∂•÷≠≡≈·√∑", strict=True))
# Word keeps a symbol font's codes in the private-use area.
_SYMBOL = _SYMBOL_LETTERS | {
    **{0xF000 + ord(sign): sign for sign in " !#%&()*+,-./0123456789:;<=>?[]_{|}~"},
    **{0xF000 + code: chr(letter) for code, letter in _SYMBOL_LETTERS.items()},
    **{0xF000 + ord(code): sign for code, sign in _SYMBOL_SIGNS.items()},
}
_WINGDINGS = str.maketrans("\uf0fc\uf0fb\uf0fe\uf0fdüû", "✓✗☑☒✓✗")

_Table = Mapping[int, int | str | None]
_FAMILIES: list[tuple[re.Pattern[str], _Table]] = [
    (re.compile(r"AdvP4C4E74|AdvMacMthSy|AdvMT_?SY|AdvMathSy", re.I), _TEX_SYMBOLS),
    (re.compile(r"AdvP4C4E51|AdvMacMthIt", re.I), _TEX_ITALIC),
    (re.compile(r"MathematicalPi(LTStd)?-?(One|1)|GreekwithMathPi|AdvPS?(586B|7DA6)", re.I), _PI),
    (re.compile(r"(^/?|\+)Symbol(MT|Std)?([-,]\w+)?$"), _SYMBOL),
    (re.compile(r"Wingdings(-Regular)?$"), _WINGDINGS),
]
_PUBLISHERS_OWN = re.compile(r"Adv(?!OT|TT)|Pi(\b|\d|LT|Std)")
_STRAYS = str.maketrans("¼þðÞ", "=+()")
_SPELT = re.compile(r"[A-Za-z]{3}|\d\.?\d")
_UNIT = re.compile(r"(g|l|L|m|M|mol|s|V|A)\b")


@lru_cache(maxsize=1024)
def _table_of(font: str) -> _Table:
    return next((table for name, table in _FAMILIES if name.search(font)), {})


def as_shown(text: str, font: str) -> str:
    """What a page shows for `text` in a font of a known family. Rightly coded signs pass unchanged."""
    if not (table := _table_of(font)):
        return text
    if _SPELT.search(text) and table is not _SYMBOL:
        # A font of signs spells no word or number, so these letters are their neighbour's.
        return "".join(sign if " " < sign < "\x7f" else sign.translate(table) for sign in text)
    return text.translate(table)


def is_maths_font(font: str) -> bool:
    return bool(_table_of(font))


def settle_unknown_fonts(words: Sequence[Word]) -> None:
    """Looks at the fonts that spell no word in a whole paper. Their stray letters are mended where only one reading
    makes sense, and a character that may stand for a sign beside a number is marked as unknown."""
    uses: dict[str, list[int]] = defaultdict(list)
    for index, word in enumerate(words):
        uses[word.style.font].append(index)
    for font, indices in uses.items():
        if _table_of(font) or any(sum(s.isascii() and s.isalnum() for s in words[i].text) > 1 for i in indices):
            continue
        publishers = bool(_PUBLISHERS_OWN.search(font))
        inner = [(words[i - 1], words[i], words[i + 1]) for i in indices if 0 < i < len(words) - 1]
        if any(_is_operator(*each) or (publishers and each[1].text in "¼þðÞ") for each in inner):
            for index in indices:
                words[index].text = words[index].text.translate(_STRAYS)
        elif publishers:
            for before, word, after in inner:
                if _may_be_sign(before, word, after):
                    word.text = UNKNOWN


def _is_operator(before: Word, word: Word, after: Word) -> bool:
    """As in "n ¼ 9" or "3 þ 4"; "a ¼ cup" and "2 ¼ hours" are fractions."""
    return word.text in ("¼", "þ") and before.text[-1].isalnum() and bool(re.match(r"[-.]?\d", after.text))


def _may_be_sign(before: Word, word: Word, after: Word) -> bool:
    if word.style.size < 0.9 * after.style.size or word.left > after.left:
        return False  # a footnote's mark, or the end of a line
    if word.text in ("m", "l"):
        return before.text[-1].isdecimal() and bool(_UNIT.match(after.text))
    return bool(re.fullmatch(r"[\d,.#$&;:!@^{|~]", word.text) and re.match(r"\.?\d", after.text))
