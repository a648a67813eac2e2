"""From words on lines to running text: ligatures, accents, spaces and hyphens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from tagwright_core.reading.blocks import Box
from tagwright_core.reading.pages import Word

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ACCENTS = dict(zip("´¨ˆ˜ˇ¸˘˚", "\u0301\u0308\u0302\u0303\u030c\u0327\u0306\u030a", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_UNDECODED = re.compile(r"GLYPH<[^>]*>|\(cid:\d+\)|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ue000-\uf8ff\ufeff\ufffd-\uffff]")
_HYPHENS = "-\u00ad\u2010\u2011"
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


def tidy(text: str) -> str:
    if text.isascii() and text.isalnum():
        return text
    text = _UNDECODED.sub("", text).translate(_LIGATURES)
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    text = text[:-1].replace("\u00ad", "") + text[-1:].replace("\u00ad", "-")
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_garbled(text: str) -> bool:
    """A font with no usable encoding gives symbols, or Latin letters in the wrong proportions."""
    signs = Counter(re.sub(r"[\s\d.,()%±–−-]", "", text))
    if (total := signs.total()) < 300:
        return False

    def share(test: Callable[[str], bool]) -> float:
        return sum(count for sign, count in signs.items() if test(sign)) / total

    if share(lambda sign: unicodedata.category(sign)[0] in "LM") < 0.5 or share(lambda s: "\x80" <= s <= "\xff") > 0.4:
        return True
    latin = share(lambda sign: _bare(sign).isascii() and sign.isalpha())
    return latin > 0.6 and len(signs) > 18 and share(lambda sign: _bare(sign) in "aeiouy") < 0.24 * latin


def _bare(letter: str) -> str:
    return unicodedata.normalize("NFKD", letter.lower())[0]


def touches(before: Word, word: Word) -> bool:
    """The parser starts a new word wherever the font changes, even with no space."""
    if word.left - before.right > 0.1 * max(before.style.size, word.style.size):
        return False
    raised = before.baseline - word.baseline > 0.2 * before.style.size
    return not (raised and len(before.text) > 3)  # a citation or footnote mark is no part of the word


class Speller:
    """Tells a word broken at a line's end from a compound, by how the same paper spells it elsewhere."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._counts = Counter(_WORD.findall(" ".join(word.text for word in words).lower()))

    def join(self, lines: Iterable[list[Word]]) -> tuple[str, list[Box]]:
        pieces: list[str] = []
        boxes: list[Box] = []
        length = 0
        last: Word | None = None
        for line in lines:
            for position, word in enumerate(line):
                if last is None or (position and touches(last, word)):
                    space = ""
                elif position == 0 and last.text[-1] in _HYPHENS and self._is_attached(pieces):
                    space = ""
                    if self._is_broken("".join(pieces[-2:]).split()[-1][:-1], word.text):
                        pieces[-1], length = pieces[-1][:-1], length - 1
                        boxes[-1] = boxes[-1]._replace(end=length)
                else:
                    space = " "
                pieces.append(space + word.text)
                length += len(pieces[-1])
                boxes.append(Box(length - len(word.text), length, word.page, word.rect))
                last = word
        return "".join(pieces), boxes

    @staticmethod
    def _is_attached(pieces: list[str]) -> bool:
        return "".join(pieces[-2:])[-2:-1].isalnum()

    def _is_broken(self, start: str, rest: str) -> bool:
        heads, tail = _WORD.findall(start), _WORD.match(rest)
        if not heads or not tail or not start[-1].isalpha():
            return False
        head, ending = heads[-1].lower(), tail[0].lower()
        whole, compound = self._counts[head + ending], self._counts[f"{head}-{ending}"]
        if whole or compound:
            return whole >= compound
        if rest[0].isupper() and not start.isupper():
            return False
        # Each half is counted once where it stands.
        is_word = len(head) > 3 and self._counts[head] > 1
        return not (is_word and (len(ending) > 8 or (len(ending) > 3 and self._counts[ending] > 1)))
