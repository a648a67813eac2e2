"""Numbers and texts from the quick engine, on the real MiniLM."""

import pytest

from tagwright_core.engines.base import Example, Judgement, Marked
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.extracts import span_in
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Label, Scheme
from tagwright_core.scheme_files import load_scheme

NESTS = Field(name="nests", kind="number", integer=True, question="How many nests were watched?")
HATCHED = Field(name="result", kind="number")
BIRD = Field(name="species", kind="text", question="Which bird was studied?")
AIM = Field(name="aim", kind="text", question="What is the aim of the study?")
SITE = Field(name="site", kind="single", labels=(Label(name="forest"), Label(name="meadow")))
PLOTS = Field(name="plots", kind="records", fields=(SITE, Field(name="size", kind="number")))
SCHEME = Scheme(name="birds", fields=(NESTS, HATCHED, BIRD, AIM, PLOTS))
BIRDS = ["barn owls", "robins", "great tits", "swifts", "house martins", "wrens", "blackbirds", "herons", "rooks"]
PURPOSE = "Our aim was to learn whether a late spring lowers the success of breeding."


def paper(bird, nests, hatched=None, forest=12):
    found = f"In the end {hatched} eggs hatched." if hatched else "The weather was wet throughout."
    text = f"{PURPOSE} In 2019 we watched {nests} nests for 14 weeks. {found} The forest plot had {forest} boxes."
    return Paper(f"{bird} {nests}", f"Breeding success of {bird} in a cold year", text, (), "abstract")


def checked():
    for number, bird in enumerate(BIRDS):
        nests, hatched, forest = 40 + 7 * number, 90 - 3 * number if number % 3 else None, 11 + number
        fields = {
            "nests": Judgement(frozenset({str(nests)}), settled=True),
            "result": Judgement(frozenset({str(hatched)} if hatched else ()), settled=True),
            "species": Judgement(frozenset({bird})),
            "plots": Judgement(settled=True, rows=({"site": "forest", "size": str(forest)},)),
        }
        yield Example(paper(bird, nests, hatched, forest), fields)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return QuickEngine(tmp_path_factory.mktemp("cache"))


def code(engine, one, scheme=SCHEME, examples=(), fields=None):
    (coding,) = engine.code([one], scheme, fields, list(examples))
    return coding.fields


def test_the_question_alone_gives_a_guess_inside_its_quote_but_no_suggestion(engine):
    found = code(engine, paper("kestrels", "twenty-four"))
    assert (found["nests"].answer, found["aim"].answer) == (("24",), (PURPOSE,))
    best = found["nests"].scores[0]
    assert best.evidence[0].quote[slice(*span_in(NESTS, "24", best.evidence[0].quote))] == "twenty-four"
    assert best.score <= 0.5
    assert "Only a guess" in found["nests"].remark


def test_similar_questions_do_not_drive_each_other_off_their_guess(engine):
    others = [Field(name=f"nests in {x}", kind="number", question=f"How many nests were in {x}?") for x in "BCDEF"]
    assert code(engine, paper("kestrels", 64), Scheme(name="many", fields=(NESTS, *others)))["nests"].answer == ("64",)


def test_checked_values_teach_where_to_look_and_are_never_copied(engine):
    found = code(engine, paper("sand grouse", "1,204", 333, forest=27), examples=checked())
    for name, value in {"nests": "1204", "result": "333", "species": "sand grouse"}.items():
        assert found[name].answer == (value,)
        assert found[name].scores[0].score > 0.5
        assert sum(each.score for each in found[name].scores) + found[name].none_score <= 1 + 1e-6
    for field in (NESTS, HATCHED, BIRD, AIM):
        assert all(span_in(field, each.label, each.evidence[0].quote) for each in found[field.name].scores)
    assert found["plots"].rows == ({"site": "forest", "size": "27"},)


def test_a_value_that_the_paper_lacks_is_not_reported(engine):
    result = code(engine, paper("kestrels", 31), examples=checked())["result"]
    assert result.answer == ()
    assert result.none_score > 0.5


def test_checked_values_that_the_engine_cannot_find_keep_its_scores_low(engine):
    derived = [Example(each.paper, {"nests": Judgement(frozenset({"9999"}))}) for each in checked()]
    result = code(engine, paper("kestrels", 31), examples=derived)["nests"]
    assert result.answer == ("31",)
    assert result.scores[0].score <= 0.5


@pytest.mark.parametrize(("pointed", "expected"), [("We watched", "31"), ("We ringed", "77")])
def test_a_persons_quote_says_which_mention_of_the_value_to_learn_from(engine, pointed, expected):
    def both(watched, ringed):
        text = f"We watched {watched} nests from a hide. We ringed {ringed} chicks in the summer."
        return Paper(f"{watched} {ringed}", "Breeding success of owls", text, (), "abstract")

    examples = [
        Example(both(n, n), {"result": Judgement(frozenset({str(n)}))}, {"result": Marked((("", f"{pointed} {n}"),))})
        for n in range(40, 48)
    ]
    assert code(engine, both(31, 77), Scheme(name="one", fields=(HATCHED,)), examples)["result"].answer == (expected,)


def test_a_value_is_found_deep_in_a_full_paper(engine):
    filler = " ".join(f"The soil at depth {depth} cm was dry and sandy." for depth in range(20, 60))
    body = Section("Methods", f"{filler} We watched 58 nests from a hide. {filler}")
    long = Paper("long", "Kestrels", "Kestrels breed on cliffs and in towns.", (body,), "text")
    found = code(engine, long, Scheme(name="one", fields=(NESTS,)))
    assert found["nests"].answer == ("58",)
    assert found["nests"].evidence[0].section == "Methods"


@pytest.mark.parametrize("name", ["trials", "scoping"])
@pytest.mark.parametrize("title", ["Why?", "鳥の研究", "12"])
def test_a_paper_with_next_to_no_text_gets_every_field(engine, name, title):
    scheme = load_scheme(name)
    assert code(engine, Paper("bare", title, "", (), "abstract"), scheme).keys() == {x.name for x in scheme.fields}


def test_only_the_fields_asked_for_are_given(engine):
    assert code(engine, paper("kestrels", 31), examples=checked(), fields=[BIRD]).keys() == {"species"}
