"""Tiny papers on three subjects, and a scheme that the real encoder finds easy."""

from tagwright_core.engines.base import Judgement
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Label, Scheme

SUBJECTS = {
    "birds": ("Songbird migration", "We tracked migrating birds with tags on their wings and counted their nests."),
    "volcanoes": ("Lava flows", "We sampled lava and ash from three volcanoes after each eruption."),
    "banking": ("Bank lending", "We model how interest rates change the loans that banks give to firms."),
}
METHODS = {
    "interviews": "We held semi-structured interviews with twelve participants and transcribed them.",
    "simulation": "We ran a computer simulation of the system ten thousand times.",
}
FILLER = "The work took two years to complete. Further details are available on request."
SUBJECT = Field(
    name="subject",
    kind="single",
    question="What is the paper about?",
    labels=(
        Label(name="birds", definition="Birds, their nests and migration."),
        Label(name="volcanoes", definition="Volcanoes, lava and eruptions."),
        Label(name="banking", definition="Banks, loans and interest rates."),
    ),
)
METHOD = Field(
    name="method",
    kind="multi",
    question="Which methods are used?",
    none_applies=True,
    labels=(
        Label(name="interviews", definition="Participants are interviewed."),
        Label(name="simulation", definition="A computer simulation is run."),
        Label(name="archives", definition="Historical documents are read."),
        Label(name="microscopy", definition="Cells are viewed under a microscope."),
    ),
)
SCHEME = Scheme(name="test", fields=(SUBJECT, METHOD))
# Nothing but examples can tell what these labels mean.
SHELF = Field(name="shelf", kind="single", labels=(Label(name="A"), Label(name="B")))


def paper(number, subject="birds", method="interviews"):
    title, sentence = SUBJECTS[subject]
    body = Section("Methods", f"{FILLER} {METHODS.get(method, '')}".strip()), Section("Results", sentence)
    return Paper(f"{subject}-{method}-{number}", f"{title}, part {number}", sentence, body)


def settled(*labels):
    return Judgement(frozenset(labels), settled=True)


def scheme_of(*fields, **options):
    return Scheme(name="test", fields=fields, **options)


def code(engine, paper, scheme=SCHEME, examples=()):
    (coding,) = engine.code([paper], scheme, examples=examples)
    return coding


def scores(result):
    return {each.label: each.score for each in result.scores}
