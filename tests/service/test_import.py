"""Importing earlier coding into a review on the stand-in Zotero."""

import pytest

from support.lab import SUGGESTED, WAITING
from tagwright.imports import importing
from tagwright.imports.mapping import load_mapping
from tagwright.store import opinions, verdicts
from tagwright.sync import run
from tagwright_core.errors import TagwrightError


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


@pytest.fixture
def bring(lab, tmp_path):
    """Imports a CSV text, or with None the papers' tags."""

    def bring(text, mapping=None, step=importing.carry_out):
        if mapping is not None:
            (tmp_path / "mapping.toml").write_text(mapping, encoding="utf-8")
            mapping = load_mapping(tmp_path / "mapping.toml", lab.review.scheme)
        run.exchange(lab.workspace, lab.review_id, run.Report(""), write=False)
        if text is None:
            return step(lab.workspace, importing.plan_tags(lab.workspace, lab.review, mapping))
        (tmp_path / "coding.csv").write_text(text, encoding="utf-8")
        return step(lab.workspace, importing.plan_files(lab.workspace, lab.review, [tmp_path / "coding.csv"], mapping))

    return bring


def settled(lab, key, field):
    judgement = lab.judgement(key, field)
    return set(judgement.yes) if judgement.settled else None


def test_cells_settle_their_fields_and_become_tags(lab, bring):
    key = lab.coded_paper()
    sheet = f"Key,DESIGN,outcome,outcome (2),country\n{key}, Ｃohort. ,pain,mood,\n"
    assert bring(sheet, step=importing.preview).recorded == 2 and not lab.verdicts(key)
    assert bring(sheet).recorded == 2
    assert lab.sync().verdicts == 0
    assert lab.zotero.tags(key) == {"design: cohort", "outcome: pain", "outcome: mood", WAITING}
    assert settled(lab, key, "outcome") == {"pain", "mood"} and settled(lab, key, "country") is None
    history = verdicts.of_paper(lab.workspace.db, lab.paper(key).id)
    assert {(each.route, each.coding_id, each.suggested) for each in history} == {("import", None, False)}
    again = bring(sheet)
    assert (again.recorded, again.unchanged, lab.sync().writes) == (0, 2, 0)
    assert len(lab.verdicts(key)) == len(history)


ARMS = ({"name": "yoga; daily", "role": "active"}, {"name": "rest", "role": "control"})


@pytest.mark.parametrize(
    "sheet",
    [
        'title,design,outcome,name,role\nT,RCT,"pain, sleep",yoga; daily,active\n,,,rest,control\n',
        "title,design,outcome,arms: name,arms: role\nT,RCT,pain,yoga; daily,active\nT,RCT,sleep,rest,control\n",
        "title,design,outcome_pain,outcome_sleep,outcome_mood,name,role\n"
        "T,RCT,x,x,,yoga; daily,active\nT,,,,,rest,control",
        "Paper,design,outcome,,,Arms,\ntitle,Which?,pain,sleep,mood,name,role\n"
        "T,RCT,3,1,0,yoga; daily,active\n,,,,,rest,control",
        "title,variable,value,row\nT,design,RCT\nT,outcome,pain\n,outcome,sleep\n"
        "T,arms.name,yoga; daily,1\nT,arms.role,active,1\nT,arms.name,rest,2\nT,arms.role,control,2\n",
    ],
)
def test_wide_long_and_ticked_layouts_say_the_same(lab, bring, sheet):
    key = lab.add_paper("T")
    assert not bring(sheet).problems
    assert (settled(lab, key, "design"), settled(lab, key, "outcome")) == ({"RCT"}, {"pain", "sleep"})
    assert lab.judgement(key, "arms").rows == ARMS


def test_a_blank_among_ones_and_zeros_is_unknown(lab, bring):
    partly, none = lab.add_paper("A"), lab.add_paper("B")
    bring("title,outcome: pain,outcome: sleep,outcome: mood\nA,1,0,\nB,0,0,0\n")
    judgement = lab.judgement(partly, "outcome")
    assert (judgement.yes, judgement.no, judgement.settled) == ({"pain"}, {"sleep"}, False)
    assert settled(lab, none, "outcome") == set()


def test_an_unknown_value_leaves_its_field_out_until_it_is_mapped(lab, bring):
    key = lab.add_paper("T")
    sheet = "Study,Type,Measured,country\nT,RCT,pain; sleeep; other: diet,NA\n"
    columns = '[columns]\ntitle = "study"\n[fields]\ndesign = "Type"\noutcome = "Measured"\n'
    unknown = bring(sheet, columns).unknown_values
    assert [(each.place[-2:], each.value, each.nearest) for each in unknown] == [
        ("C2", "sleeep", "sleep"),
        ("C2", "other: diet", None),
        ("D2", "NA", None),
    ]
    assert lab.verdicts(key) == [("design", "RCT", "yes")]
    assert not bring(
        sheet, columns + '[values.outcome]\nsleeep = "sleep"\n"other*" = ""\n[values."*"]\nNA = ""'
    ).unknown_values
    assert settled(lab, key, "outcome") == {"pain", "sleep"}
    later = lab.add_paper("U")
    assert bring(sheet + "U,,sleeep,\n").mapping == "remembered"
    assert settled(lab, later, "outcome") == {"sleep"}
    assert bring("title,design\nU,RCT\n").mapping is None


def test_a_persons_verdict_is_never_overruled(lab, bring):
    key = lab.coded_paper()
    lab.edit(key, add=["design: survey"], remove=["? outcome: pain"])
    before = lab.zotero.tags(key)
    report = bring(f"key,design,outcome\n{key},RCT,pain\n")
    lab.sync()
    assert [(each.value, each.in_review, each.outcome) for each in report.conflicts] == [
        ("RCT", "survey", "beside"),
        ("pain", "not pain", "beside"),
    ]
    assert lab.zotero.tags(key) == before and "design" not in lab.examples().get(key, {})


def test_importing_again_leaves_a_later_correction_alone(lab, bring):
    key = lab.coded_paper()
    bring(f"key,design\n{key},cohort\n")
    lab.sync()
    lab.edit(key, add=["design: survey"], remove=["design: cohort"])
    assert bring(f"key,design\n{key},cohort\n").recorded == 0
    assert settled(lab, key, "design") == {"survey"}


def test_several_coders_and_a_corrected_sheet(lab, bring):
    key = lab.add_paper("T")
    (conflict,) = bring("title,coder,design\nT,one,RCT\nT,two,cohort\n").conflicts
    assert (conflict.coder, conflict.in_review) == ("two", "RCT (one)")
    said = opinions.of_paper(lab.workspace.db, lab.paper(key).id)
    assert [(each.coder, *each.labels.values()) for each in said] == [("one", "RCT"), ("two", "cohort")]
    assert [each.outcome for each in bring("title,coder,design\nT,one,cohort\n").conflicts] == ["replaced"]
    assert settled(lab, key, "design") == {"cohort"}


@pytest.mark.parametrize(
    ("sheet", "problem"),
    [
        ("title,design\nT,RCT\nT,cohort\n", "cell B3: 'design' cannot be 'RCT' and 'cohort' at once"),
        ("title,outcome\nT,pain; (none)\n", "cannot be 'pain' and '(none)'"),
        ("id,title,outcome\n1,T,pain\n2,T,mood\n", "'2' is the same paper as '1' in row 2"),
        ("title,design\nT,\n,RCT\n", "row 3 names no paper"),
        ("title,field,value\nT,colour,red\n", "cell B2: 'colour' is not a field"),
        (f"title,country\nT,{'x' * 300}\n", "too long"),
    ],
)
def test_what_does_not_add_up_is_listed_and_left_out(lab, bring, sheet, problem):
    key = lab.add_paper("T")
    (listed,) = bring(sheet).problems
    assert problem in listed and not lab.verdicts(key)


@pytest.mark.parametrize(
    ("sheet", "mapping", "message"),
    [
        ("name of study,design\nT,RCT", None, "no filled column that names papers"),
        ("title,colour\nT,red", None, "no column named after a field"),
        ("title,Type\nT,RCT", '[fields]\ndesign = "Typ"', "no column 'Typ'.*Did you mean 'Type'"),
        ("title,Type\nT,RCT", '[fields]\ndesing = "Type"', "Did you mean 'design'"),
        ("title,design\nT,RCT", '[values.design]\ntrial = "RTC"', "'RTC' is not a label of 'design'"),
        ("title,design\nT,RCT", '[papers]\nT = "NOKEY"', "not the key of one paper"),
        ("title,design\nT,RCT", "[colums]", "'colums' is not a known key"),
    ],
)
def test_a_file_or_mapping_that_cannot_work_says_what_to_do(lab, bring, sheet, mapping, message):
    with pytest.raises(TagwrightError, match=message):
        bring(sheet, mapping)


def test_rows_that_may_be_two_peoples_are_pointed_out(lab, bring):
    lab.add_paper("T")
    (warning,) = bring("title,who,outcome\nT,one,pain\nT,two,mood\n", step=importing.preview).warnings
    assert "row 3: a paper comes up again" in warning
    assert not bring("title,who,outcome\nT,one,pain\nT,two,mood\n", '[columns]\ncoder = "who"').warnings


def test_an_author_and_a_year_are_looked_up_in_zotero(lab, bring):
    creators = [{"creatorType": "author", "firstName": "Ada", "lastName": "Ash"}]
    item = {"itemType": "journalArticle", "title": "T", "creators": creators, "date": "3 May 2019"}
    database = lab.zotero.database
    key = database.add_item(database.library_of(lab.collection), item | {"collections": [lab.collection]})["key"]
    bring("Study,design\nAsh (2019),RCT\n")
    assert settled(lab, key, "design") == {"RCT"}


def test_existing_tags_are_adopted_and_stay(lab, bring):
    theirs = {"randomised", "Outcome/Mood", "to read"}
    key, corrected = lab.coded_paper(tags=sorted(theirs)), lab.coded_paper(tags=["randomised"])
    lab.edit(corrected, add=["design: survey"])
    report = bring(None, '[tags]\nrandomised = "design: RCT"')
    lab.sync()
    assert [(each.key, each.outcome) for each in report.conflicts] == [(corrected, "refused")]
    assert [each.tag for each in report.tags if not each.meaning] == ["to read"]
    assert lab.zotero.tags(key) == theirs | SUGGESTED - {"? design: RCT"} | {"design: RCT", "outcome: mood", WAITING}
    assert settled(lab, key, "outcome") is None
    assert (bring(None).recorded, bring(None).mapping) == (0, "remembered")
