"""A small made-up taxonomy in QCET's published form, and a paper to code under it."""

from tagwright_core.paper import Paper, Section
from tagwright_core.scheme_files import load_scheme

TAXONOMY = """\
Q:EVERYTHING
\tQO:The text alone
\t\tQOC:FAULTS
\t\t\tQOC-f:Faults of wording
\t\t\t\tQOC-f-1:Sound Syntax
\t\tQOG:MERITS
\t\t\tQOG-w:Merits, all told
\t\t\t\tQOG-w-3:Smooth Reading
\t\t\t\t\tQOG-w-3.1:Pace
\tQT:Beside a reference
\t\tQTG:MERITS
\t\t\tQTG-w:Closeness, all told
\t\t\t\tQTG-w-1:Overlap (words, phrases)
"""
OVERLAP = "Overlap (words, phrases)"
LEVELS = ("frame of reference", "type of quality", "aspect")
QCET = load_scheme("qcet", TAXONOMY)
MEASURES = QCET.field("measures")
DEFINITION = "Fluency measures how easily a summary reads from start to end."
EVALUATION = (
    "We evaluate the quality of the summaries with the automatic metrics BLEU-4 and ROUGE-L. "
    f"Three judges also rated the outputs for fluency and zest. {DEFINITION} "
    "Our system has the best BLEU-4 and ROUGE-L scores, and its ratings for zest are the highest."
)
PAPER = Paper(
    "paper",
    "Summaries of weather reports",
    "We present a system that summarises weather reports for farmers.",
    (
        Section("1 Introduction", "Farmers read long reports each day. Few of them recall the storms of last winter."),
        Section("2 Model", "The encoder has six layers. It was trained for two days on ten years of reports."),
        Section(
            "2.1 Data", " ".join(f"The station in valley {number} sent its rainfall by radio." for number in range(20))
        ),
        Section("3 Evaluation", EVALUATION),
    ),
)


def levels(row):
    return tuple(row[name] for name in LEVELS)
