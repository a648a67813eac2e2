"""The front of a paper: its abstract is kept, and its authors, affiliations and imprint are dropped."""

from dataclasses import replace
from itertools import pairwise

from tagwright_core.reading.blocks import Block
from tagwright_core.reading.structured import (
    is_bare_label,
    labelled_run,
    opens_part,
    structured_abstract,
    with_box_moved,
)
from tagwright_core.reading.vocabulary import (
    AFFILIATION,
    CAPTION,
    SECTION_NUMBER,
    ends_sentence,
    is_imprint,
    is_prose,
    role_of,
)
from tagwright_core.tables import is_table

_LONGEST_ABSTRACT = 650  # words


def split_front(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """The abstract's blocks, and the body's."""
    title = next((block for block in blocks if block.kind == "title"), None)
    first_page = title.page if title else 1
    blocks = _from_title(blocks, title)
    blocks = [
        block
        for above, block in zip([None, *blocks], blocks, strict=False)
        if not _is_front_note(block, first_page) or _is_setting(above, block)
    ]
    label = _abstract_label(blocks)
    first = label + 1 if label is not None else next((i for i, b in enumerate(blocks[:40]) if opens_part(b)), 0)
    blocks = blocks[:first] + with_box_moved(blocks[first:])
    if count := structured_abstract(blocks[first:], labelled=label is not None):
        parts = [replace(block, kind="text") for block in blocks[first : first + count]]
        before = _without_byline(blocks[:first], blocks[first].page)
        return parts, [block for block in before if block.word_count >= 40] + _tidied(
            blocks[first + count :], first_page
        )
    start = label if label is not None else _body_start(blocks, first_page)
    before = _without_byline(blocks[:start], first_page if label is None else blocks[label].page)
    if label is not None:
        abstract, rest = _labelled_abstract(blocks[label + 1 :])
        if abstract:
            return abstract, [block for block in before if block.word_count >= 40] + _tidied(rest, first_page)
        return split_front([*([title] if title else []), *blocks[:label], *blocks[label + 1 :]])
    opening = next((i for i, block in enumerate(before) if block.word_count >= 30), None)
    if (run := labelled_run(before)) and (opening is None or opening >= run.start):
        return before[run.start : run.stop], before[: run.start] + before[run.stop :] + blocks[start:]
    if opening is None:
        return [], before + blocks[start:]
    abstract, rest = _leading_paragraphs(before[opening:])
    if sum(block.word_count for block in abstract) > _LONGEST_ABSTRACT / 2 and not opens_part(abstract[0]):
        abstract, rest = before[opening : opening + 1], before[opening + 1 :]
    return abstract, before[:opening] + rest + blocks[start:]


def _from_title(blocks: list[Block], title: Block | None) -> list[Block]:
    """What comes before the title is a cover, a menu or a sidebar, unless the title was found in the wrong place."""
    if title is None:
        return blocks
    at = next(index for index, block in enumerate(blocks) if block is title)
    above = blocks[:at]
    if not any(block.kind == "heading" and role_of(block.text) in ("abstract", "introduction") for block in above):
        above = [block for block in above if block.word_count >= 40 and _is_sentences(block)]
    return above + blocks[at + 1 :]


def _is_front_note(block: Block, first_page: int) -> bool:
    if block.kind == "heading" or block.page > first_page + 1 or not block.page or is_table(block.text):
        return False
    if is_imprint(block.text):
        return True
    return block.page <= first_page and _is_address(block)


def _is_setting(above: Block | None, block: Block) -> bool:
    """A part of the abstract may name a hospital, as an address does."""
    return opens_part(block) or (
        above is not None and is_bare_label(above) and not is_imprint(block.text) and block.word_count < 12
    )


def _is_address(block: Block) -> bool:
    return bool(AFFILIATION.search(block.text)) and not is_prose(block.text, 1)


def _is_sentences(block: Block) -> bool:
    if _is_address(block) or is_imprint(block.text):
        return False
    return is_prose(block.text, 25) or (is_prose(block.text, 3) and ends_sentence(block.text))


def _is_fragment(block: Block) -> bool:
    return not is_prose(block.text, 1) and not ends_sentence(block.text)


def _abstract_label(blocks: list[Block]) -> int | None:
    """A heading such as "Summary" names the abstract only before the body has begun."""
    for index, block in enumerate(blocks):
        if block.kind == "heading":
            if (role := role_of(block.text)) == "abstract":
                return index
            if role in ("methods", "results", "references") or (role == "introduction" and block.page != 1):
                break
        if block.page > 20:
            break
    return None


def _body_start(blocks: list[Block], first_page: int) -> int:
    for index, block in enumerate(blocks):
        if block.kind != "heading" or role_of(block.text) in ("keywords", "omitted"):
            continue
        if block.page > first_page or not _is_byline(block, blocks[index + 1 :]):
            return index
    return len(blocks)


def _is_byline(block: Block, later: list[Block]) -> bool:
    if role_of(block.text) or SECTION_NUMBER.match(block.text):
        return False
    if _is_address(block):
        return True
    if later and _is_sentences(later[0]) and any(each.kind == "heading" and each.rank == block.rank for each in later):
        return "," in block.text
    words = [word for word in block.text.split() if word[0].isalpha() and word not in ("and", "e", "y", "de", "van")]
    return len(words) > 1 and all(word[0].isupper() for word in words)


def _labelled_abstract(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    end = _end_of_structured(blocks)
    parts = [replace(block, kind="text") if block.kind == "heading" else block for block in blocks[:end]]
    closing, rest = _leading_paragraphs(blocks[end:])
    return parts + closing, rest


def _end_of_structured(blocks: list[Block]) -> int:
    """Where the last part of an abstract with headings of its own begins: a conclusion, with the body still to come."""
    words = 0
    for index, block in enumerate(blocks):
        words += block.word_count
        if words > _LONGEST_ABSTRACT or (block.kind == "heading" and SECTION_NUMBER.match(block.text)):
            break
        if block.kind == "heading" and (role_of(block.text) == "conclusion" or block.text.lower().startswith("conclu")):
            later = (role_of(each.text) for each in blocks[index + 1 :] if each.kind == "heading")
            return index + 1 if any(role in ("introduction", "methods") for role in later) else 0
    return 0


def _leading_paragraphs(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """The paragraphs up to a heading, in the type of the first. Others between them go to the body."""
    taken: list[Block] = []
    others: list[Block] = []
    words = 0
    for index, block in enumerate(blocks):
        words += block.word_count
        if block.kind == "heading" or (taken and words > _LONGEST_ABSTRACT):
            return taken, others + blocks[index:]
        if block.kind == "exhibit" or (not taken and block.word_count < 25 and _is_fragment(block)):
            others.append(block)
        elif not taken or abs(block.rank - taken[0].rank) <= 0.05 * block.rank:
            taken.append(block)
        else:
            return taken, others + blocks[index:]
    return taken, others


def _without_byline(blocks: list[Block], last_page: int) -> list[Block]:
    """Keeps only the sentences of the front matter. A paper with no headings goes on whole after it."""
    kept: list[Block] = []
    for block in blocks:
        past = block.page > last_page or (not block.page and any(each.word_count >= 30 for each in kept))
        if past or (
            block.kind != "heading" and (_is_sentences(block) or CAPTION.match(block.text) or is_table(block.text))
        ):
            kept.append(block)
    return kept


def _tidied(body: list[Block], first_page: int) -> list[Block]:
    """Some journals put the authors, or the title in another language, between the abstract and the first section."""
    headings = [index for index, block in enumerate(body) if block.kind == "heading"]
    if not headings:
        return _without_byline(body, first_page)
    kept = _without_byline(body[: headings[0]], first_page)
    introduction = next((i for i in headings if role_of(body[i].text) == "introduction"), 0)
    if body[introduction].page > first_page + 2:
        introduction = 0
    for start, end in pairwise([*headings, len(body)]):
        part = body[start:end]
        is_sidebar = start < introduction and not role_of(part[0].text) and not SECTION_NUMBER.match(part[0].text)
        if not is_sidebar or any(_is_sentences(block) and block.word_count > 8 for block in part[1:]):
            kept += part
    return kept
