"""Abstracts in parts, from "Background" or "Importance" to "Conclusions", with or without the word "Abstract"."""

import re
from itertools import groupby

from tagwright_core.reading.blocks import Block
from tagwright_core.reading.vocabulary import SECTION_NUMBER, role_of

_MOST_WORDS = 750
_OPENING = (
    r"background|importance|context|introduction|rationale|objectives?|aims?|purposes?|goals?|questions?|hypothes[ie]s"
    r"|problem|motivation|study design|contexto|antecedentes|introdu(ção|cción)|objetivos?|hintergrund|ziel(setzung|e)?"
    r"|contexte|objectifs?|цель|актуальность|введение"
)
_MIDDLE = (
    r"design|settings?|participants|patients?|subjects|population|sample|interventions?|exposures?|materials?|approach"
    r"|method(s|ology)?|measure(s|ments)|outcomes?|data|sources|selection|extraction|synthesis|analysis|eligibility"
    r"|criteria|procedures?|results?|findings|limitations|evidence|acquisition|review|m[ée]todos?|metodolog[ií]a"
    r"|resultados|m[ée]thod(es|en|ik)|ergebnisse|résultats|материалы?|методы|результаты"
)
_CLOSING = (
    r"conclusions?|interpretation|discussion|significance|implications|originality|conclus(ão|ões|ión|iones)"
    r"|schlussfolgerung(en)?|fazit|выводы|заключение"
)
_AFTERWORD = r"funding|registration|level of evidence|relevance|value|impact"
_QUALIFIER = r"main|primary|secondary|key|principal|study|trial|clinical|research|practical|search|authors'?|systematic"
_TERM = rf"(?:(?:{_QUALIFIER}) ){{0,2}}(?:{_OPENING}|{_MIDDLE}|{_CLOSING}|{_AFTERWORD})"
_LABEL = rf"(?=[^\Wa-zа-я])(?i:{_TERM}(?:(?:,? and |, | ?[/&] ?| [eyи] | ){_TERM}){{0,4}}(?: of the study| for \w+)?)"
_PART = re.compile(
    rf"(?P<first>^{_LABEL})(?: ?[:.—–-]| (?=[^\Wa-zа-я])|$)|(?<=[.)] )(?P<later>{_LABEL})(?:[:.—]| (?=[A-Z]))"
)
_ANY_LABEL = re.compile(r"[^\W\da-zа-я][\w'’,/& -]{2,50}?[:.?] [^\W\da-zа-я]|[A-Z][A-Z,/& ]{4,50} [A-Z][a-z]")
_MOST_IN_A_BOX = 15  # paragraphs


def opens_part(block: Block) -> bool:
    return _PART.match(block.text) is not None


def structured_abstract(blocks: list[Block], labelled: bool) -> int:
    """How many of the blocks, from the first on, are an abstract in parts. Zero if they are not."""
    if not blocks or not opens_part(blocks[0]):
        return 0
    seen: list[str] = []
    words = end = 0
    for index, block in enumerate(blocks):
        labels = [(found["first"] or found["later"]).lower() for found in _PART.finditer(block.text)]
        words += block.word_count
        own = labels[0] if opens_part(block) else ""
        follows_label = index > 0 and is_bare_label(blocks[index - 1])
        if words > _MOST_WORDS or (block.kind == "heading" and (not own or SECTION_NUMBER.match(block.text))):
            break
        if own in seen or (len(seen) > 1 and own and role_of(own) == "introduction"):
            break  # the body has begun
        if _has_closed(seen) and not follows_label and not re.search(f"{_CLOSING}|{_AFTERWORD}|limitations", own):
            break
        seen += labels
        if (own or follows_label) and not is_bare_label(block):
            end = index + 1
    # Parts under headings of their own are the abstract only if the paper's sections are still to come.
    later = {role_of(block.text) for block in blocks[end:] if block.kind == "heading"}
    if any(map(is_bare_label, blocks[:end])) and not later & {"introduction", "methods"}:
        return 0
    return end if len(seen) > 2 and (_has_closed(seen) or (len(seen) > 3 and not labelled)) else 0


def labelled_run(blocks: list[Block]) -> range:
    """The first three or more paragraphs in a row that each open with a short label, whatever its words."""
    start = 0
    for labelled, group in groupby(blocks, key=lambda block: _ANY_LABEL.match(block.text) is not None):
        run = list(group)
        if labelled and len(run) > 2 and sum(block.word_count for block in run) <= _MOST_WORDS:
            return range(start, start + len(run))
        start += len(run)
    return range(0)


def with_box_moved(blocks: list[Block]) -> list[Block]:
    """Takes the blocks from an abstract's first on. A box of key points that interrupts its parts is put after them."""
    headings = [index for index, block in enumerate(blocks) if block.kind == "heading" and not opens_part(block)]
    if not headings or role_of(blocks[headings[0]].text) not in (None, "statement"):
        return blocks
    start = headings[0]
    labels = [found["first"].lower() for block in blocks[:start] if (found := _PART.match(block.text))]
    if len(labels) < 2 or _has_closed(labels):
        return blocks
    for index, block in enumerate(blocks[start : start + _MOST_IN_A_BOX], start):
        if block.kind == "heading" and index > start and (role_of(block.text) or SECTION_NUMBER.match(block.text)):
            break
        if (found := _PART.match(block.text)) and re.search(_CLOSING, found["first"].lower()):
            end = next((at for at in range(index + 1, len(blocks)) if blocks[at].kind == "heading"), index + 1)
            own = [each for each in blocks[start:index] if each.text[:1].islower() or opens_part(each)]
            box = [each for each in blocks[start:index] if each not in own]
            return blocks[:start] + own + blocks[index:end] + box + blocks[end:]
    return blocks


def is_bare_label(block: Block) -> bool:
    found = _PART.match(block.text)
    return found is not None and found.end() == len(block.text)


def _has_closed(labels: list[str]) -> bool:
    return any(re.search(_CLOSING, label) for label in labels[1:])
