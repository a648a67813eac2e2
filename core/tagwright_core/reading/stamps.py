"""Watermarks and download stamps that are set level, like the paper's own text."""

import re
import statistics

from tagwright_core.reading.pages import Word

_STAMP = re.compile(
    r"(uncorrected|corrected|unedited|author'?s?|journal|galley) (pre-?)?proofs?|for (peer )?review( only)?"
    r"|(accepted|author|unedited) (manuscript|article)|article in press|draft|confidential.{0,30}|do not (copy|\w+ute)"
    r"|pre-?print|early view( copy)?|(review|proof|personal|author'?s?( personal)?) copy"
    r"|not (for (distribution|citation|circulation|publication|quotation)|(yet )?peer.reviewed)"
    r"|(this content )?downloaded (from|by) .{0,160}\b(on|at|by) .{0,40}\d{4}.{0,160}|all use subject to \S+"
    r"|(https?|file)://\S+ \d+/\d+",
    re.I,
)


def is_stamp(line: str) -> bool:
    return bool(_STAMP.fullmatch(line)) and (not line[0].islower() or "://" in line)


def without_overprint(words: list[Word]) -> list[Word]:
    """Drops large type that lies across smaller words, whatever its colour, with the rest of its line."""
    usual = statistics.median([word.style.size for word in words]) if words else 0
    large = [word for word in words if word.style.size > 1.8 * usual and sum(map(str.isalpha, word.text)) > 1]
    stamped = {(word.style, round(word.baseline)) for word in large[:40] if _lies_across(word, words)}
    return [word for word in words if (word.style, round(word.baseline)) not in stamped] if stamped else words


def _lies_across(large: Word, words: list[Word]) -> bool:
    size = large.style.size
    beneath = sum(
        large.left < word.left < word.right < large.right
        and large.baseline - 0.7 * size < word.baseline - word.style.size / 3 < large.baseline
        and 1.8 * word.style.size < size
        for word in words
    )
    return beneath >= 2
