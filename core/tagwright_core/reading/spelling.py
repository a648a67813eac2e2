"""From words on lines to running text: ligatures, accents, spaces and hyphens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from tagwright_core.reading.blocks import Box
from tagwright_core.reading.pages import Word
from tagwright_core.superscripts import lowered, raised

UNKNOWN = "\ufffd"  # stands for a character that the file does not name

_LIGATURES_AND_MATHS_LETTERS = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (*range(0xFB00, 0xFB07), *range(0x1D400, 0x1D800))
}
_ACCENTS = dict(zip("´¨ˆ˜ˇ¸˘˚", "\u0301\u0308\u0302\u0303\u030c\u0327\u0306\u030a", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_BLANK = re.compile(r"[\u200b\ufeff\ufffe\uffff\uf8e5-\uf8ff]")  # with the pieces of tall brackets
_UNDECODED = re.compile(r"GLYPH<[^>]*>|\(cid:\d+\)|[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff]")
_NUMBER = re.compile(r"[-(]?\.?\d")
_HYPHENS = "-\u00ad\u2010\u2011"
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")


def tidy(text: str) -> str:
    if text.isascii() and text.isprintable() and " " not in text and "(cid" not in text and "GLYPH<" not in text:
        return text
    text = _UNDECODED.sub("", _BLANK.sub("", text)).translate(_LIGATURES_AND_MATHS_LETTERS)
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    text = text[:-1].replace("\u00ad", "") + text[-1:].replace("\u00ad", "-")
    return " ".join(unicodedata.normalize("NFC", text).split())


def marked(text: str) -> str:
    """With UNKNOWN for each glyph that has no character. A minus sign that vanished would change a number."""
    return text if text.isalnum() else _UNDECODED.sub(UNKNOWN, _BLANK.sub("", text))


def is_accent(sign: str) -> bool:
    return sign in _ACCENTS or sign == "`" or (len(sign) == 1 and unicodedata.combining(sign) > 0)


def without_unknown_ornaments(words: list[Word]) -> list[Word]:
    """An unknown character matters beside a number or inside a word. Elsewhere it is a bullet or an icon."""

    def matters(index: int) -> bool:
        word = words[index]
        near = [
            each
            for each in words[max(0, index - 1) : index + 2]
            if abs(each.baseline - word.baseline) < each.style.size
        ]
        return any(_NUMBER.match(each.text) for each in near) or any(
            each.text[0].islower() and touches(word, each) for each in near if each.left > word.left
        )

    return [word for index, word in enumerate(words) if word.text.strip(UNKNOWN) or matters(index)]


def without_slips(words: list[Word]) -> list[Word]:
    """Letters that are drawn twice in one place count once, and a minus sign set close to its number touches it."""
    kept = words[:1]
    for word in words[1:]:
        last, slack = kept[-1], 0.1 * word.style.size
        if abs(word.left - last.left) < slack > abs(word.baseline - last.baseline) and word.text.startswith(last.text):
            kept.pop()
        elif last.text == "-" and 0 < (gap := word.left - last.right) < 2 * slack and _NUMBER.match(word.text):
            is_between = len(kept) > 1 and abs(last.left - kept[-2].right) < 1.5 * gap  # as in a range
            if not is_between:
                last.right = word.left
        kept.append(word)
    return kept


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
    gap = word.left - before.right
    if gap > 0.1 * before.style.size and gap > 0.1 * word.style.size:
        return False
    is_mark = before.baseline - word.baseline > 0.2 * before.style.size
    return not (is_mark and len(before.text) > 3)  # a citation or footnote mark is no part of the word


def _spelt(line: list[Word]) -> Iterator[tuple[Word, str, bool]]:
    """Each word, its text with exponents and marks raised, and whether a space comes before it."""
    base = line[0]
    if len({(word.baseline, word.style.size) for word in line}) == 1:  # most lines
        gaps = [0, *(word.left - last.right for last, word in pairwise(line))]
        yield from [(word, word.text, gap > 0.1 * base.style.size) for word, gap in zip(line, gaps, strict=True)]
        return
    for word in line[1:4]:
        if base.style.size < 0.9 * word.style.size and any(map(str.isalnum, word.text)):
            base = word  # the line opens with a mark
    index = 0
    before = ""
    while index < len(line):
        end = index
        while end < len(line) and _is_script(line[end], base, line[end - 1] if end else None):
            if end > index and not _goes_with(line[end - 1], line[end]):
                break
            end += 1
        run = line[index : max(end, index + 1)]
        gap = run[0].left - line[index - 1].right if index else 0
        spaced = gap > 0.1 * max(run[0].style.size, line[index - 1].style.size)
        word, text = run[0], run[0].text
        if end == index:
            base = word if word.text[0].isalnum() else base
        else:
            text = "".join(each.text for each in run)
            rise = base.baseline - next((each for each in run if each.text[-1].isalnum()), word).baseline
            if rise > 0.15 * base.style.size:
                spaced = gap > 0.2 * base.style.size
                text = raised(text, "" if spaced else before)
                spaced, text = spaced or text[0] == " ", text.lstrip()
            elif rise < -0.03 * base.style.size and not spaced:
                text = lowered(text, before)
            lefts, bottoms, rights, tops = zip(*(each.rect for each in run), strict=True)
            word = replace(word, rect=(min(lefts), min(bottoms), max(rights), max(tops)))
        yield word, text, spaced
        before = text if spaced else before[-4:] + text
        index += len(run)


def _is_script(word: Word, base: Word, last: Word | None) -> bool:
    size = base.style.size
    if word.style.size < 0.9 * size:
        if last is not None and word.left - last.right > 0.7 * size:
            return False  # a cell or a note in the margin
        return abs(base.baseline - word.baseline) > 0.08 * size
    is_number = last is not None and word.left - last.right < 0.1 * size and _NUMBER.match(word.text) is not None
    return is_number and base.baseline - word.baseline > 0.25 * size


def _goes_with(last: Word, word: Word) -> bool:
    level = abs(last.baseline - word.baseline) < 0.3 * word.style.size
    gap = (word.left - last.right) / word.style.size
    return level and -0.3 < gap < (0.6 if last.text[-1] in ",-" else 0.15)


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
            for position, (word, text, spaced) in enumerate(_spelt(line)):
                if last is None or (position and not spaced):
                    space = ""
                elif position == 0 and last.text[-1] in _HYPHENS and self._is_attached(pieces):
                    space = ""
                    if self._is_broken("".join(pieces[-2:]).split()[-1][:-1], word.text):
                        pieces[-1], length = pieces[-1][:-1], length - 1
                        boxes[-1] = boxes[-1]._replace(end=length)
                else:
                    space = " "
                pieces.append(space + text)
                length += len(pieces[-1])
                boxes.append(Box(length - len(text), length, word.page, word.rect))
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
