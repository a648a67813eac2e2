"""Which pieces are headings."""

import re
from collections import Counter
from dataclasses import dataclass

from tagwright_core.reading.lines import Line
from tagwright_core.reading.paragraphs import Piece, Typography, same_size
from tagwright_core.reading.references import is_dated_entry
from tagwright_core.reading.vocabulary import AFFILIATION, SECTION_NUMBER, ends_sentence, is_prose, role_of

_LETTERED = re.compile(r"[A-H] +[A-Z]")
_NOT_A_HEADING = re.compile(r"[,;]$|\. ?\. ?\.|[=@→∈]|https?:|www\.|^\(?[a-z]\)|^[^\w¿¡\"'“‘]")

_MAIN_ROLES = ("introduction", "methods", "results", "conclusion")

_Look = tuple[str, int, bool]


@dataclass
class _Candidate:
    index: int
    piece: Piece
    look: _Look
    numbered: bool
    named: bool
    strong: bool  # larger or bolder than the body
    distinct: bool
    spaced: bool  # more space above than between lines
    leads: bool = False  # running text follows


def split_run_in(pieces: list[Piece], typography: Typography) -> list[Piece]:
    """Parts a numbered heading from a paragraph that begins on the same line."""
    result = []
    for piece in pieces:
        words = piece.first.words
        at = next((i for i, word in enumerate(words) if i and word.style.font == typography.body.font), 0)
        if (
            at > 1
            and re.match(r"\d+\.\d", piece.text)
            and SECTION_NUMBER.match(piece.text)
            and words[at - 1].text[-1] in ".:"
            and len(piece.lines) > 1
        ):
            result += [Piece([Line(words[:at])]), Piece([Line(words[at:]), *piece.lines[1:]])]
        else:
            result.append(piece)
    return result


def find_headings(pieces: list[Piece], typography: Typography) -> dict[int, float]:
    """The rank of each heading, by its index among the pieces.

    Headings with a number or a usual name show what this paper's headings look like; the others follow their example.
    """
    candidates = {i: found for i in range(len(pieces)) if (found := _candidate(pieces, i, typography))}
    for index in sorted(candidates, reverse=True):
        below = candidates.get(index + 1)
        stacked = below and below.leads and below.distinct and (below.look != candidates[index].look or below.numbered)
        lists_works = candidates[index].strong and index > len(pieces) / 2 and _works_follow(pieces, index)
        candidates[index].leads = bool(stacked) or lists_works or _text_follows(pieces, index, typography)
    sure = [each for each in candidates.values() if _is_sure(each, typography)]
    # A bold list item has a number too, but not the look of the sections that the paper is known to have.
    main = [each for each in sure if role_of(each.piece.text) in _MAIN_ROLES]
    items = {each.index for each in candidates.values() if main and _is_list_item(each, main, typography)}
    sure = [each for each in sure if each.index not in items]
    if any(each.numbered and not each.distinct for each in main):
        plain = (each for each in candidates.values() if each.numbered and each.leads and each.spaced)
        sure += [each for each in plain if each.index not in items and not ends_sentence(each.piece.text)]
    proven = Counter(each.look for each in sure if each.distinct)
    leading = Counter(each.look for each in candidates.values() if each.leads and each.spaced)
    seen = Counter(each.look for each in candidates.values())
    numbered = sum(each.numbered for each in sure) >= 4

    def follows_example(each: _Candidate) -> bool:
        style, text = each.piece.style, each.piece.text
        if each.index in items or not each.distinct or style.size < 0.85 * typography.body.size:
            return False
        if numbered and not each.numbered and not _LETTERED.match(text):
            larger = style.size > 1.06 * typography.body.size
            return larger and each.leads and each.spaced and (proven[each.look] > 0 or leading[each.look] > 1)
        if proven[each.look] > 1 and each.strong and not typography.is_small(style.size):
            return each.leads or (each.spaced and proven[each.look] + leading[each.look] > seen[each.look] / 2)
        if not each.leads or not each.spaced or text[-1] == ":" or (text[-1] == "." and not each.strong):
            return False
        if proven[each.look] or (each.strong and not typography.is_small(style.size)):
            return True
        return not numbered and leading[each.look] >= max(2, 0.4 * seen[each.look])

    chosen = [*sure, *filter(follows_example, candidates.values())]
    return {each.index: _rank(each.piece) for each in chosen}


def _candidate(pieces: list[Piece], index: int, typography: Typography) -> _Candidate | None:
    piece, body = pieces[index], typography.body
    text, style = piece.text, piece.style
    number = SECTION_NUMBER.match(text)
    name = text[number.end() :] if number else text
    named = role_of(text) is not None and not name[0].islower()
    spread = bool(number) and len(piece.lines) == 1 and not any(map(str.isdigit, name))  # as in an old OCR layer
    if (
        len(piece.lines) > 3
        or piece.word_count > 26
        or piece.is_caption
        or (piece.is_table and not named and not spread)
    ):
        return None
    letters = sum(letter.isalpha() for letter in name)
    if not named and (_NOT_A_HEADING.search(name) or letters < max(3, len(name) / 2) or name.split()[0].islower()):
        return None
    in_body_font = sum(count for each, count in piece.styles.items() if each.font == body.font)
    other_font = in_body_font <= (len(number[0]) if number else 0) + 0.1 * piece.styles.total()
    larger = style.size > 1.06 * body.size
    capitals = name.isupper() and letters > 4
    above = pieces[index - 1].last if index else None
    drop = above.drop_to(piece.first) if above else None
    spaced = drop is None or drop > 1.1 * min(typography.leading(body.size), 1.7 * body.size)
    if above and not spaced and index > 0:
        spaced = pieces[index - 1].word_count < 12 and above.style.font != body.font  # right under another heading
    return _Candidate(
        index=index,
        piece=piece,
        look=(style.font, round(style.size), capitals),
        numbered=bool(number),
        named=named,
        strong=larger or (style.bold and not body.bold and other_font),
        distinct=other_font or larger or capitals,
        spaced=spaced,
    )


def _text_follows(pieces: list[Piece], index: int, typography: Typography) -> bool:
    """Running text begins below. Its first line may be a piece of its own, and a page may end in between."""
    heading, following = pieces[index], pieces[index + 1 : index + 4]
    if not following or following[0].is_table or following[0].is_caption or following[0].text[0].islower():
        return False
    first = following[0]
    drop = heading.last.drop_to(first.first)
    if drop is not None and drop > 3 * typography.leading(max(heading.style.size, typography.body.size)):
        return drop < 12 * heading.style.size and heading.style.size > 1.3 * typography.body.size
    if first.style.size < 0.88 * typography.body.size and heading.style.size <= 1.06 * typography.body.size:
        return False
    if first.style == heading.style and first.style.font != typography.body.font:
        return False
    if is_prose(first.text, 12) or (is_prose(first.text, 3) and ends_sentence(first.text)):
        return True
    alike = [each.text for each in following if same_size(each.style.size, first.style.size) and not each.is_table]
    return first.word_count >= 5 and is_prose(" ".join(alike), 15)


def _works_follow(pieces: list[Piece], index: int) -> bool:
    following = pieces[index + 1 : index + 3]
    return pieces[index].word_count < 5 and sum(is_dated_entry(each.text) for each in following) == 2


def _is_sure(each: _Candidate, typography: Typography) -> bool:
    text, size = each.piece.text, each.piece.style.size
    if each.named:
        if role_of(text) in ("references", "omitted", "abstract", "statement", "keywords"):
            plural = not re.fullmatch(r"\W*(reference|summary|index|limitation)\W*", text, re.I)
            return size > 0.7 * typography.body.size and (each.leads or (plural and (each.distinct or each.spaced)))
        if typography.is_small(size):
            return each.leads and each.distinct
        return (each.leads and (each.distinct or each.spaced) and each.piece.word_count < 14) or (
            each.strong and each.spaced
        )
    if not each.numbered or size < 0.85 * typography.body.size:
        return False
    if each.piece.first.page == 1 and AFFILIATION.search(text):
        return False
    dotted = bool(re.match(r"\w+\.\d", text))
    if each.strong and not typography.is_small(size):
        return each.leads or (each.spaced and (dotted or not ends_sentence(text)))
    if each.distinct:
        return each.leads and each.spaced and (dotted or not ends_sentence(text))
    return each.leads and each.spaced and dotted and each.piece.word_count < 12 and not ends_sentence(text)


def _is_list_item(each: _Candidate, main: list[_Candidate], typography: Typography) -> bool:
    number = re.match(r"\d+\.? ", each.piece.text)
    if each.named or not number or each.piece.style.size > 1.06 * typography.body.size:
        return False
    dotted = "." in number[0]
    peers = [peer for peer in main if (found := re.match(r"\d+\.? ", peer.piece.text)) and ("." in found[0]) == dotted]
    if not peers:
        return any(peer.numbered for peer in main) or ends_sentence(each.piece.text) or not each.distinct
    return not any(same_size(peer.piece.style.size, each.piece.style.size) for peer in peers)


def _rank(piece: Piece) -> float:
    number = SECTION_NUMBER.match(piece.text)
    depth = number[1].rstrip(".").count(".") if number else 0
    style = piece.style
    return round(style.size) + 0.4 * style.bold + 0.3 * piece.text.isupper() - 0.2 * style.italic - 0.5 * depth
