"""What a paper's citations note says. The terminal shows the same."""

from collections import Counter
from collections.abc import Sequence

from tagwright.citations.findings import Description, PaperFindings, Quote
from tagwright.domain.review import Review
from tagwright.wording import counted
from tagwright_connector.notes import Block, Link, item_link
from tagwright_core.citations.works import Work

_MOST_LISTED = 60  # keeps a note far below the size that Zotero syncs
_LONGEST_QUOTE = 1500
_HOW = {"dominant": "describes it", "reference": "mentions it"}


def paper_note(review: Review, paper: PaperFindings, descriptions: Sequence[Description]) -> list[Block]:
    blocks = [Block("h1", [f"Citations: {review.name}"]), Block("h2", ["How others in this collection describe it"])]
    for description in descriptions[:_MOST_LISTED]:
        citation = description.citation
        blocks.append(Block("p", [work_link(review, description.by), f" {_HOW[citation.type]}:"]))
        blocks.append(quotation(citation.span))
        if citation.best_match:
            blocks += [Block("p", ["The closest sentence in this paper:"]), quotation(citation.best_match)]
    if not descriptions:
        blocks.append(Block("p", ["No citation in their related-work sections was linked to it."]))
    elif len(descriptions) > _MOST_LISTED:
        blocks.append(Block("p", [f"{len(descriptions) - _MOST_LISTED} more are not shown."]))
    return [*blocks, Block("h2", ["Its own related work"]), *_own_citations(review, paper)]


def about() -> list[Block]:
    text = (
        "A model marked the spans and the style. `tagwright citations collect` keeps this note up to date until you "
        "edit it; from then on it is yours."
    )
    return [Block("h2", ["About this note"]), Block("p", [text])]


def work_link(review: Review, work: Work, text: str = "") -> Link:
    name = f"{work.label}, “{work.title}”" if work.surnames else work.label
    return Link(text or name, item_link(review.library, work.key) if review.library else "")


def quotation(quote: Quote) -> Block:
    text = quote.text if len(quote.text) <= _LONGEST_QUOTE else f"{quote.text[:_LONGEST_QUOTE]}…"
    if quote.page:
        section = f"{quote.section}, " if quote.section else ""
        return Block("blockquote", [f"“{text}” ({section}", Link(f"page {quote.page}", quote.link), ")"])
    return Block("blockquote", [f"“{text}”" + (f" ({quote.section})" if quote.section else "")])


def _own_citations(review: Review, paper: PaperFindings) -> list[Block]:
    if paper.problem or not (paper.citations or paper.style):
        return [Block("p", [paper.problem or "No citation was found in its related-work section."])]
    blocks = []
    if style := paper.style:
        sentences = f"{counted(style.summarising, 'summarising sentence')}, {style.narrative} narrative"
        blocks.append(Block("p", [f"Writing style: {style.name} ({sentences})."]))
    for work in list(dict.fromkeys(each.cited for each in paper.citations if each.cited))[:_MOST_LISTED]:
        blocks.append(Block("p", ["Cites ", work_link(review, work), "."]))
    unlinked = {(each.entry or each.mark, each.problem) for each in paper.citations if not each.cited}
    for problem, number in sorted(Counter(problem for _, problem in unlinked).items()):
        blocks.append(Block("p", [f"{counted(number, 'citation')} not linked: {problem}."]))
    return blocks
