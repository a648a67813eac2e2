"""Schemes from spreadsheets."""

import pytest

from tagwright_core.errors import SchemeError
from tagwright_core.kind_words import kind_keys
from tagwright_core.scheme_files import load_scheme, shipped_schemes
from tagwright_core.sheets.codebooks import write_codebook


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "book.csv").write_text(text, encoding="utf-8")
        return load_scheme(tmp_path / "book.csv")

    return load


def outline(scheme):
    return {field.name: (field.kind, [label.name for label in field.labels]) for field in scheme.fields}


@pytest.mark.parametrize(
    "text",
    [
        "field,kind,label,definition\ndesign,single,RCT,By chance\ndesign,single,cohort,\ncountry,open,,Where?\n",
        "Codebook;;;\n\nDefinition;LABEL ;Variable;Type\nBy chance;RCT;design;Single choice\n;cohort;;\n;;country;open",
        'Variable,Type,Allowed values\ndesign,select_one,"RCT, cohort"\ncountry,open,\n',
        "field,kind,label\ndesign,single,RCT\ncountry,open,\nDesign,,cohort\n",
    ],
)
def test_layouts_that_people_use(load, text):
    assert outline(load(text)) == {"design": ("single", ["RCT", "cohort"]), "country": ("open", [])}


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Categorical (multiple)", {"kind": "multi"}),
        ("categorical/nominal", {"kind": "single"}),
        ("select_one yes_no", {"kind": "single"}),
        ("numeric (continuous)", {"kind": "number"}),
        ("numeric (years)", {"kind": "number", "unit": "years"}),
        ("Integer number", {"kind": "number", "integer": True}),
        ("float64", {"kind": "number"}),
        ("Text box", {"kind": "text"}),
        ("multiple choice", {}),
        ("text or number", {}),
    ],
)
def test_a_type_in_several_words(text, keys):
    assert kind_keys(text) == keys


def test_the_data_types_of_other_programs(load):
    rows = "design,categorical,RCT; cohort\nward,Factor,\ncountry,varchar(50),\nsize,Integer,\nblind,boolean,\n"
    assert outline(load(f"variable,data type,values\n{rows}")) == {
        "design": ("single", ["RCT", "cohort"]),
        "ward": ("open", []),
        "country": ("text", []),
        "size": ("number", []),
        "blind": ("single", ["yes", "no"]),
    }


@pytest.mark.parametrize(
    "condition", ["design: RCT or cohort", "If design is RCT, cohort", '[design] = ""RCT""; cohort']
)
def test_numbers_texts_and_conditions_in_peoples_words(load, condition):
    scheme = load(
        "field,type,label,units,Applies when\ndesign,one of,RCT,,always\ndesign.,,cohort,,\ntopic,several of,pain,,\n"
        f'aim,short text,,,\nsize,whole number,,people,"{condition}"\nage,numeric (years),,,\nlost,percentage,,,\n'
    )
    assert [(field.kind, field.unit, field.integer) for field in scheme.fields] == [
        *((kind, "", False) for kind in ("single", "multi", "text")),
        ("number", "people", True),
        ("number", "years", False),
        ("number", "%", False),
    ]
    assert scheme.condition(scheme.field("size")) == (scheme.field("design"), {"RCT", "cohort"})


def test_what_is_not_read_is_warned_of(tmp_path):
    rows = "age,number,18-99,,x,\nstage,integer,1; 2; 3,,,\naim,text,,words,,\n"
    (tmp_path / "book.csv").write_text(f"field,kind,values,unit,Aplies when,Empty\n{rows}")
    warnings = []
    kinds = [field.kind for field in load_scheme(tmp_path / "book.csv", warn=warnings.append).fields]
    expected = ["'Aplies when' is not read. Did you mean 'applies when'?", "'18-99'", "has labels", "unit 'words'"]
    assert kinds == ["number", "open", "text"]
    assert all(part in warning for part, warning in zip(expected, warnings, strict=True))


def test_a_definition_belongs_to_its_label_or_else_to_the_field(load):
    (field,) = load("field,label,definition,formerly\nx,,What?,\n,a,First.,old; older\n,(None),,\n").fields
    assert (field.kind, field.question, field.none_applies) == ("multi", "What?", True)
    assert (field.labels[0].definition, field.labels[0].formerly) == ("First.", ("old", "older"))


def test_a_plain_list_of_codes_is_one_field(load):
    assert outline(load("code,description\ntrust,Of people\nrisk,Of harm\n")) == {"book": ("multi", ["trust", "risk"])}


@pytest.mark.parametrize("name", shipped_schemes())
def test_a_scheme_survives_being_a_workbook(tmp_path, name):
    write_codebook(tmp_path / "book.xlsx", load_scheme(name))
    assert load_scheme(tmp_path / "book.xlsx").version == load_scheme(name).version


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,several,x,", "cell B2: 'several' is not a kind"),
        ("a,single,x,\na,multi,y,", "cell B3: 'a' is multi here, but single above"),
        ("a,single,x,one\na,,X,two", "cell C3: 'a' already has the label 'X'"),
        (",single,x,", "cell A2: the field's name is missing"),
        ("a: b,single,x,", "cell A2: a field's name cannot hold a colon"),
        ("a,single,,", "cell A2: 'a' is single but has no labels"),
        ("a,single,x,\n,,,stray", "cell C3: this definition has no label"),
        ("a,single,x,\nLast changed in May,,,", "cell A3: 'Last changed in May' has neither a kind nor labels"),
        ("a,single,x,By chance, as with a coin", "row 2 has more cells than the header"),
        ("a,records,,", "cell A2: 'a' is records"),
    ],
)
def test_a_mistake_is_named_by_its_cell(load, rows, message):
    with pytest.raises(SchemeError, match=message):
        load(f"field,kind,label,definition\n{rows}\n")


def test_a_sheet_of_papers_is_sent_to_draft(load):
    with pytest.raises(SchemeError, match=r"is not a codebook.*scheme draft"):
        load("doi,category,type\n10.1000/1,a,b\n")


def test_a_real_list_of_variables(shared_data):
    fields = load_scheme(shared_data / "spreadsheets" / "eyespot-variables.csv").fields
    assert len(fields) == 58 and all(field.kind == "open" and field.question for field in fields)
