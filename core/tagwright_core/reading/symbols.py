"""Maths fonts whose signs come out as other characters, as when a page shows "n = 9" and the file says "n ¼ 9"."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import islice

from tagwright_core.reading.pages import Word
from tagwright_core.reading.spelling import UNKNOWN

# TeX's symbol font as Advent 3B2 sets it. A glyph named C20 has TeX's code 20, which docling-parse hands on.
_TEX_SYMBOLS = str.maketrans(
    "¼þðÞ½\x8a\x00\x01\x02\x03\x04\x06\x0e\x0f\x11\x14\x15\x18\x19\x1c\x1d!01fgjp",
    "=+()[]-·×*÷±°•≡≤≥∼≈≪≫→′∞{}|√",
) | str.maketrans(dict.fromkeys("~vwz", UNKNOWN))
_TEX_ITALIC = str.maketrans(":;=", ".,/")
_PI = str.maketrans("123456789,.#$abdgmpsxD", "+-×÷=±∓°′<>≤≥αβδγμπσχΔ")
_GREEK_IN_ORDER = str.maketrans("abcdefghijklmnopqrstuvwxD", "αβγδεζηθικλμνξοπρστυφχψωΔ")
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
    (re.compile(r"AdvPSMP1[03]|AdvGreek[MB]"), _GREEK_IN_ORDER),
    (re.compile(r"(^/?|\+)Symbol(MT|Std)?([-,]\w+)?$"), _SYMBOL),
    (re.compile(r"Wingdings(-Regular)?$"), _WINGDINGS),
]
_PUBLISHERS_OWN = re.compile(r"Adv(?!OT|TT)|Pi(\b|\d|LT|Std)")
_STRAYS = str.maketrans("¼þðÞ", "=+()")
_SPELT = re.compile(r"[A-Za-z]{3}|\d\.?\d")
_NUMBER = re.compile(r"[-$£€]?\.?\d")
_YEAR = re.compile(r"(19|20)\d\d")
_STATISTICS = "dknprtz"  # an italic font may set nothing but these
_MOST_LOOKS = 40  # at the ink of one paper's glyphs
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


def settle_unknown_fonts(words: Sequence[Word], sign_shown: Callable[[Word], str | None]) -> None:
    """Looks at the fonts that spell no word in a whole paper, and at glyphs that the file does not name.

    A sign is known by its ink where it can be. Stray letters are mended where only one reading makes sense, and a
    character that may still stand for a sign beside a number is marked as unknown.
    """
    uses: dict[str, list[int]] = defaultdict(list)
    for index, word in enumerate(words):
        uses[word.style.font].append(index)
    wordless = {
        font: [(words[i - 1], words[i], words[i + 1]) for i in indices if 0 < i < len(words) - 1]
        for font, indices in uses.items()
        if not _table_of(font) and not any(sum(s.isascii() and s.isalnum() for s in words[i].text) > 1 for i in indices)
    }
    alike: dict[Hashable, list[Word]] = defaultdict(list)
    for font, places in wordless.items():
        doubted = {word.text for _, word, after in places if _is_worth_a_look(word, after)}
        for _, word, _ in places:
            if word.text in doubted:
                alike[font, word.text].append(word)
    for index, word in enumerate(words):
        if word.text == UNKNOWN:  # each may be another glyph
            alike[index].append(word)
        elif word.text in ("¼", "þ") and word.style.font not in wordless:
            alike[word.style.font, word.text].append(word)
    for same in islice(alike.values(), _MOST_LOOKS):
        if sign := sign_shown(max(same, key=lambda word: word.style.size)):
            for word in same:
                word.text = sign
    for font, places in wordless.items():
        publishers = bool(_PUBLISHERS_OWN.search(font))
        if any(_is_operator(*each) or (publishers and each[1].text in "¼þðÞ") for each in places):
            for index in uses[font]:
                words[index].text = words[index].text.translate(_STRAYS)
        elif publishers:
            for before, word, after in places:
                if word.text in ("#", "&", "ª") and _YEAR.fullmatch(after.text):
                    word.text = "©"
                elif _may_be_sign(before, word, after):
                    word.text = UNKNOWN


def _is_worth_a_look(word: Word, after: Word) -> bool:
    """A letter or a stop before a number, or a character that mathematics does not use."""
    if len(word.text) > 1 or word.text > "ÿ" or word.text in "=<>±×÷+-()[]{}|/*xX°·":
        return False
    return not word.text.isascii() or (bool(_NUMBER.match(after.text)) and after.style.size > 0.9 * word.style.size)


def _is_operator(before: Word, word: Word, after: Word) -> bool:
    """As in "n ¼ 9" or "3 þ 4"; "a ¼ cup" and "2 ¼ hours" are fractions."""
    return word.text in ("¼", "þ") and before.text[-1].isalnum() and bool(_NUMBER.match(after.text))


def _may_be_sign(before: Word, word: Word, after: Word) -> bool:
    if word.style.size < 0.9 * after.style.size or word.left > after.left:
        return False  # a footnote's mark, or the end of a line
    if word.text in ("m", "l"):
        return before.text[-1].isdecimal() and bool(_UNIT.match(after.text))
    if re.fullmatch("[a-z]", word.text) and word.text not in _STATISTICS:  # perhaps a Greek letter
        return after.text == "=" or bool(_NUMBER.match(after.text))
    return bool(re.fullmatch(r"[\d,.#$&;:!@^{|~]", word.text) and re.match(r"\.?\d", after.text))
