"""A small scheme and an invented paper for the llm engine's tests."""

import json
from dataclasses import replace

from tagwright_core.engines.llm.prompt import evidence_line, labels_of, render_completion
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Label, Scheme

DESIGN = Field(
    name="design",
    kind="single",
    question="How were participants allocated?",
    labels=[
        Label(name="RCT", definition="Participants are randomly assigned to groups."),
        Label(name="cohort", definition="A group is followed over time."),
        Label(name="case report"),
        Label(name="case series"),
    ],
)
OUTCOMES = Field(
    name="outcomes", kind="multi", none_applies=True, labels=[Label(name=name) for name in ("pain", "sleep", "mood")]
)
DRUGS = Field(name="drugs", kind="open", none_applies=True, labels=[Label(name="aspirin")])
MEASURES = Field(
    name="measures",
    kind="records",
    none_applies=True,
    fields=[
        Field(name="name", kind="open"),
        Field(name="rater", kind="single", labels=[Label(name="patient"), Label(name="nurse")]),
    ],
)
SCHEME = Scheme(name="trials", fields=[DESIGN, OUTCOMES, DRUGS, MEASURES])

ALLOCATION = "Patients were randomly assigned to melatonin or placebo."
PAPER = Paper(
    "p1",
    "Melatonin after surgery",
    "We tested melatonin in adults recovering from knee surgery.",
    (
        Section("Methods", f"The ward has forty beds in all. {ALLOCATION} Sleep was recorded in a nightly diary."),
        Section("Appendix", "The consent form is reproduced here.", appendix=True),
    ),
)
ANSWER = {
    "design": "RCT",
    "outcomes": ["sleep"],
    "drugs": ["melatonin"],
    "measures": [{"name": "sleep diary", "rater": "patient"}],
}
REASONING = "\n".join(
    [
        evidence_line("design", "RCT", "patients were randomly assigned", "Allocation is by chance."),
        evidence_line("outcomes", "sleep", "Sleep was recorded in a nightly diary"),
    ]
)
COMPLETION = render_completion(REASONING, ANSWER)


def long_paper(sentences=600):
    """The sentence on allocation lies deep among others that bear on nothing."""
    filler = [f"Corridor number {number} was painted green last winter." for number in range(sentences)]
    filler.insert(sentences * 3 // 4, ALLOCATION)
    return Paper("long", "A long paper", PAPER.abstract, (Section("Body", " ".join(filler)),))


def copies(count, paper=PAPER):
    return [replace(paper, id=str(number), title=f"Paper {number}") for number in range(count)]


def with_probabilities(answer=ANSWER, p=0.8, quote="Patients were randomly assigned"):
    """A reply to prompt version 2, with a line for each label of the answer."""
    lines = [f'"{quote}" So it says. (p={p}) [{name}: {label}]' for name in answer for label in labels_of(answer[name])]
    return "<evidence>\n" + "\n".join(lines) + f"\n</evidence>\n<answer>{json.dumps(answer)}</answer>"
