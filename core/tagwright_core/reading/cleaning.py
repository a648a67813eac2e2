"""From blocks to a paper: what is body, what is appendix, and what is dropped."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

import numpy as np

from tagwright_core.paper import Paper, Section, Source, WordBoxes
from tagwright_core.reading.blocks import Block
from tagwright_core.reading.front import split_front
from tagwright_core.reading.references import entries_of, is_reference_list
from tagwright_core.reading.spelling import UNKNOWN
from tagwright_core.reading.supplements import ALL_APPENDIX
from tagwright_core.reading.vocabulary import CAPTION, SECTION_NUMBER, Role, is_prose, role_of
from tagwright_core.tables import is_table

_Fate = Literal["body", "appendix", "dropped"]

_LABEL = re.compile(
    r"([^\W\d][\w'’ -]{3,40}?)(?: ?[.:—–]| - ) *(?=\S)|(ABSTRACT|Abstract|RESUM[OE]N?|Key ?words) +(?=[A-Z])"
    r"|[【\[]?([\u3040-\u9fff\uac00-\ud7af] ?[\u3040-\u9fff\uac00-\ud7af]{1,4}) ?[:：】\]] *(?=\S)"
)
_RUN_IN_ROLES = ("abstract", "keywords", "omitted", "statement", "references")
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\b")
_INITIALS = re.compile(r"\b[A-Z]\.|\b[A-Z]{1,2}[,:;]|\d ?[:(] ?\d|\d[-–]\d|\bIn Proc|\bdoi\b|\bpp\.")
_AUTHOR = re.compile(r"\b[A-Z]\. [A-Z][a-z]|[a-z], [A-Z]\.|\b[A-Z][a-z]+ [A-Z]{1,2}[,.:]")
_PART_OF_STUDY = re.compile(r"limita|ethic|étic|consent", re.I)
_PART_NUMBER = re.compile(r"\d{1,2}\b|(Chapter|Cap[ií]tulo)\b", re.I)


@dataclass
class _Part:
    heading: Block
    blocks: list[Block] = field(default_factory=list)
    is_list_of_works: bool = False  # under a heading that is not known

    @property
    def role(self) -> Role | None:
        return "references" if self.is_list_of_works else role_of(self.heading.text)


def clean(blocks: list[Block], source: Source) -> Paper:
    title = next((block.text for block in blocks if block.kind == "title"), "")
    abstract, body = split_front(_lift_labels(blocks))
    parts = [_Part(Block("heading", ""))]
    for block in body:
        if block.kind == "heading":
            parts.append(_Part(block))
        else:
            parts[-1].blocks.append(block)
    for part in reversed(parts[2:]):
        if part.role in ("introduction", "methods", "results", "conclusion", "references"):
            break
        part.is_list_of_works = not part.role and part.heading.word_count < 7 and is_reference_list(part.blocks)

    kept: list[tuple[_Part, bool]] = []
    listed: list[Block] = []
    for part, fate in zip(parts, _fates(parts), strict=True):
        if fate == "dropped" and (part.role == "references" or (not part.role and _is_bibliography(part.blocks))):
            listed += [block for block in part.blocks if not CAPTION.match(block.text) and not is_table(block.text)]
        if fate != "dropped":
            part.blocks, citations = _split_citations(part.blocks)
            listed += citations
            kept.append((part, fate == "appendix"))
        elif kept and part.role != "checklist":
            kept[-1][0].blocks += _strays(part)
    sections = [_section(p.heading.text, p.blocks, appendix) for p, appendix in kept if p.blocks or p.heading.text]
    opening = _section("", abstract, appendix=False)
    title = re.sub(r" ?([*∗†‡]+|(?<= )[¹²³⁴]|\[v(ersion )?\d.*\])$", "", title)
    read, left = sum(len(block.text) for block in blocks), sum(len(each.text) for each in [opening, *sections])
    warnings = [f"Only {left / read:.0%} of the text was kept as the paper's own."] if read > 5000 + 3 * left else []
    if left - len(opening.text) > 5000 and sum(len(each.text) for each in sections if not each.appendix) < 1000:
        warnings.append(ALL_APPENDIX)
    unknown = _unknown_characters([opening, *sections])
    return Paper(
        "",
        title,
        opening.text,
        tuple(sections),
        source,
        (*warnings, *unknown),
        opening.boxes,
        references=entries_of(listed),
    )


def _unknown_characters(sections: list[Section]) -> tuple[str, ...]:
    found = [(section, match.start()) for section in sections for match in re.finditer(UNKNOWN, section.text)]
    if not found:
        return ()
    section, at = found[0]
    example = " ".join(section.text[max(0, at - 20) : at + 21].split())
    boxes = section.boxes
    page = f" on page {boxes.pages[np.abs(boxes.spans[:, 0] - at).argmin()]}" if boxes else ""
    count = "One character is" if len(found) == 1 else f"{len(found)} characters are"
    return (f"{count} not named by the file and shown as {UNKNOWN}, as in “{example}”{page}. Check those in the file.",)


def _lift_labels(blocks: list[Block]) -> list[Block]:
    """Makes headings of labels such as "Abstract:" and "Acknowledgements." that open a paragraph."""
    lifted: list[Block] = []
    closing = False
    has_abstract = False
    for index, block in enumerate(blocks):
        label = _LABEL.match(block.text) if block.kind in ("text", "note", "heading") else None
        if label and block.kind == "heading" and role_of(label[label.lastindex or 0]) == "keywords":
            block = replace(block, kind="text")
        elif block.kind == "heading":
            label = None
        name = label[label.lastindex or 0] if label else block.text
        role = role_of(name) if block.kind != "title" and name[:1].isalpha() and not name[0].islower() else None
        if block.kind == "heading":
            closing = closing or (role in ("results", "conclusion") and index > len(blocks) / 3)
        elif role in _RUN_IN_ROLES and _is_label(role, name, closing, has_abstract, whole=label is None):
            lifted.append(Block("heading", name, block.boxes[:1]))
            has_abstract = has_abstract or role == "abstract"
            if label:
                lifted.append(block.after(label.end()))
            continue
        has_abstract = has_abstract or (block.kind == "heading" and role == "abstract")
        lifted.append(block)
    return lifted


def _is_label(role: Role | None, name: str, closing: bool, has_abstract: bool, whole: bool) -> bool:
    name = name.lower()
    if role == "abstract":
        return not closing and not (name == "summary" and (has_abstract or whole))
    if role == "keywords":
        return not closing
    if name.startswith(("acknowledg", "agradec")):
        return True
    return closing and not whole and role == "statement" and not name.startswith(("limit", "abbrev", "study", "stren"))


def _fates(parts: list[_Part]) -> list[_Fate]:
    top = max((p.heading.rank for p in parts if p.role in ("introduction", "methods", "results")), default=0)
    lowest = min((p.heading.rank for p in parts if p.role and p.heading.rank), default=0)
    fates: list[_Fate] = []
    flow: _Fate = "body"  # what an ordinary section is at this point
    parent: tuple[_Part, _Fate] | None = None  # a section whose subsections share its fate
    concluded = False
    for part in parts:
        role, rank, text = part.role, part.heading.rank, part.heading.text
        concluded = concluded or role in ("conclusion", "references")
        if role == "checklist" and (not concluded or (flow == "body" and SECTION_NUMBER.match(text))):
            role = None  # a checklist can be the paper's subject
        fate: _Fate
        if role == "references" or (parent and parent[0].role == "references" and _is_bibliography(part.blocks)):
            fate, flow = "dropped", "appendix"
        elif role == "checklist" or (role == "omitted" and concluded and "review" in text.lower()):
            fate = flow = "dropped"
        elif role in ("omitted", "keywords"):
            fate = "dropped"
        elif role == "abstract":
            fate = flow if "summary" in text.lower() else "appendix"
        elif role == "appendix":
            fate = "appendix"
            flow = "appendix" if concluded or rank >= top > 0 else flow
        elif role == "statement":
            inside = re.match(r"\d+\.\d", text) or (not concluded and 0 < rank < top and _PART_OF_STUDY.search(text))
            fate = flow if inside else "appendix"
            fate = "dropped" if flow == "dropped" else fate
        elif flow == "appendix" and _resumes_body(part, parent, top):
            fate = flow = "body"
        elif parent and not role and lowest <= rank < parent[0].heading.rank and parent[0].role == "statement":
            fate = parent[1]
        else:
            fate = flow
        if role:
            parent = (part, fate)
        fates.append(fate)
    return fates


def _resumes_body(part: _Part, parent: tuple[_Part, _Fate] | None, top: float) -> bool:
    """Methods may follow the references, and so may a thesis's next chapter."""
    if parent and parent[0].role == "appendix" and part.heading.rank < parent[0].heading.rank:
        return False
    if re.match(r"[A-H][. ]", part.heading.text):
        return False
    numbered = bool(_PART_NUMBER.match(part.heading.text)) and part.heading.rank >= top
    return part.role in ("introduction", "methods", "results") or (
        numbered and not (parent and parent[0].role == "appendix")
    )


def _strays(part: _Part) -> list[Block]:
    """What only stands in a dropped section: tables and captions, and body text that goes on after the keywords."""
    if part.role == "keywords":
        return [block for block in part.blocks[1:] if is_prose(block.text, 25)]
    if part.role == "omitted" and not part.heading.text.lower().startswith(("ack", "agra")):
        return []
    exhibits = [block for block in part.blocks if block.kind == "exhibit"]
    if not any(CAPTION.match(block.text) for block in exhibits):
        return []
    return [
        block for block in exhibits if CAPTION.match(block.text) or is_table(block.text) or not _YEAR.search(block.text)
    ]


def _is_bibliography(blocks: list[Block]) -> bool:
    text = " ".join(block.text for block in blocks if block.kind != "exhibit")
    words = text.count(" ") + 1
    return len(_YEAR.findall(text)) > words / 60 and len(_INITIALS.findall(text)) > words / 25


def _split_citations(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """The text, and any list of references in it that has no heading."""
    kept: list[Block] = []
    citations: list[Block] = []
    for cited, group in groupby(blocks, key=_is_citation):
        run = list(group)
        if not cited or sum(len(_YEAR.findall(block.text)) for block in run) < 4:
            kept += run
        else:
            citations += run
    return kept, citations


def _is_citation(block: Block) -> bool:
    marks = len(_INITIALS.findall(block.text))
    named = len(_AUTHOR.findall(block.text)) > block.word_count / 25
    return block.kind != "exhibit" and named and marks > block.word_count / 10 and _is_bibliography([block])


def _section(heading: str, blocks: list[Block], appendix: bool) -> Section:
    spans: list[tuple[int, int]] = []
    offset = 0
    for block in blocks:
        spans += [(box.start + offset, box.end + offset) for box in block.boxes]
        offset += len(block.text) + 2
    found = [box for block in blocks for box in block.boxes]
    pages, rects = np.array([box.page for box in found], np.int32), np.array([box.rect for box in found], np.float32)
    boxes = WordBoxes(np.array(spans, np.int32), pages, rects) if found else None
    return Section(heading, "\n\n".join(block.text for block in blocks), appendix, boxes)
