"""Made-up related work: CORWA's file formats, a tiny encoder that learns them, and papers that cite each other."""

import json
import random
import re

from support.pdfs import write_pdf
from tagwright_core.citations.marks import find_marks
from tagwright_core.citations.tagging import Stretch, Tagging

_NAMES = ("Abe", "Berg", "Cho", "Diaz", "Eze", "Fox")
_THINGS = ("parser", "tagger", "corpus", "metric", "planner")
WORDS = "built a for news work on the has grown we differ from it et al 2011 2012 2013 2014 2015"


def corwa_line(number):
    """A summary, a narrative citation and a reflection, in any order."""
    chance = random.Random(number)
    (one, other), thing, year = chance.sample(_NAMES, 2), chance.choice(_THINGS), 2011 + number % 5
    told, passing = f"{one} et al. ({year})", f"({other}, {year})"
    sentences = [
        ("Single_summ", f"{told} built a {thing} for news.", "Dominant", f"{told} built a {thing} for news.", told),
        ("Narrative_cite", f"Work on the {thing} {passing} has grown.", "Reference", f"{thing} {passing}", passing),
        ("Reflection", "We differ from it.", None, None, None),
    ]
    chance.shuffle(sentences)
    paragraph = "".join(f"[BOS] {each[1]}\n" for each in sentences) + "\n"
    spans = [
        {
            "char_start": paragraph.index(span),
            "char_end": paragraph.index(span) + len(span),
            "span_type": kind,
            "span_citation_mapping": {"Dominant": {}, "Reference": {}, kind: {mark: None}},
        }
        for _, _, kind, span, mark in sentences
        if kind
    ]
    tags = [each[0] for each in sentences]
    return {"id": f"{number}_0", "paragraph": paragraph, "discourse_tags": tags, "span_citation_mapping": spans}


def write_corwa(folder, train=60, test=10):
    folder.mkdir(parents=True, exist_ok=True)
    for split, numbers in (("train", range(train)), ("test", range(train, train + test))):
        (folder / f"CORWA_{split}.jsonl").write_text("".join(json.dumps(corwa_line(n)) + "\n" for n in numbers))
    return folder


def vocabulary():
    words = [*_NAMES, *_THINGS, *WORDS.split(), *"(),."]
    return ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(word.lower() for word in words)]


def make_tiny_encoder(folder):
    """Random weights. Like SciBERT, it has a vocab.txt and no other file for its tokenizer."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(vocabulary()), max_position_embeddings=64, **sizes)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(vocabulary()))
    return folder


def tag_by_rule(paragraph):
    """In place of a network: a sentence that opens with its mark is a dominant span, and other marks take a word."""
    discourse, spans, typed = [], [], []
    for sentence in paragraph.sentences:
        marks = [mark.place for mark in find_marks(paragraph.text) if mark.place.overlaps(sentence)]
        if marks and marks[0].start == sentence.start:
            discourse.append("single_summ")
            spans.append(sentence)
            typed += [(place, "reference" if index else "dominant") for index, place in enumerate(marks)]
            continue
        discourse.append("narrative_cite" if marks else "transition")
        typed += [(place, "reference") for place in marks]
        if marks:
            spans.append(Stretch(re.search(r"\w+ \Z|\Z", paragraph.text[: marks[0].start]).start(), marks[-1].end))
    return Tagging(tuple(discourse), tuple(spans), tuple(typed))


_FILLER = "The rest of this section sets out the plan of the study and the order in which its parts are presented."
TIDES, WINDS, RAIN = "Writing tide reports from gauge data", "Describing wind for sailors at sea", "Rain in plain words"
PAPERS = {
    TIDES: [
        ("1 Introduction", f"{_FILLER} {_FILLER}"),
        ("2 Method", f"{_FILLER} We generate tide reports with a grammar of harbour phrases. {_FILLER}"),
    ],
    WINDS: [
        ("1 Introduction", f"{_FILLER} {_FILLER}"),
        (
            "2 Related Work",
            "Abe and Berg (2015) generate tide reports with a grammar of <b>harbour</b> phrases. "
            "Cho (2012) counts the gulls that follow the boats. "
            "Others have looked at the clouds over the coast (Diaz et al., 2001).",
        ),
        ("3 Conclusion", f"{_FILLER} {_FILLER}"),
        (
            "References",
            f"Ann Abe and Bo Berg. 2015. {TIDES}. In Proceedings of Weather Words, pages 1-9.\n\n"
            "Cai Cho. 2012. Counting gulls from small boats. Journal of Birds, 3(1):10-20.",
        ),
    ],
    RAIN: [
        ("1 Introduction", f"{_FILLER} {_FILLER}"),
        ("2 Background", "There is a long line of work that has turned to tides [2] as a source of plain text."),
        ("3 Conclusion", f"{_FILLER} {_FILLER}"),
        (
            "References",
            "[1] C. Cho. Counting gulls from small boats. Journal of Birds, 2012.\n\n"
            f"[2] A. Abe and B. Berg. {TIDES}. In Proceedings of Weather Words, 2015.",
        ),
    ],
}


def write_papers(folder):
    """The files by title. The second and third cite the first, by author and year and by number."""
    return {
        title: write_pdf(folder / f"{title.split()[1]}.pdf", title, f"We study how to go about {title.lower()}.", parts)
        for title, parts in PAPERS.items()
    }
