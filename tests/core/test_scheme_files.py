import pytest

from tagwright_core.errors import SchemeError
from tagwright_core.scheme_files import load_scheme, shipped_schemes

TOML = """name = "trials"
[fields.design]
kind = "single"
[fields.design.labels]
RCT = "Allocated by lot – the “gold” standard."
no = "Café studies."
"""
YAML_FORMS = [
    """name: trials
fields:
  design:
    kind: Single
    labels:
      RCT: Allocated by lot – the “gold” standard.
      no: Café studies.
""",
    """name: trials
fields:
  - name: " design "
    kind: single
    labels:
      - name: RCT
        definition: Allocated by lot – the “gold” standard.
      - no: Café studies.
""",
]


def load(tmp_path, text, name="scheme.toml", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return load_scheme(tmp_path / name)


def test_the_shipped_schemes_define_every_label_and_cover_all_kinds():
    fields = [field for name in shipped_schemes() for field in load_scheme(name).fields]
    assert {field.kind for field in fields} == {"single", "multi", "open", "number", "text", "records"}
    assert all(label.definition for field in fields for label in field.labels)
    assert len(load_scheme("ctg").fields) == 4


@pytest.mark.parametrize("text", YAML_FORMS)
def test_yaml_reads_as_toml_does_and_no_stays_a_word(tmp_path, text):
    scheme = load(tmp_path, text, "scheme.yaml")
    assert [label.name for label in scheme.field("DESIGN").labels] == ["RCT", "no"]
    assert scheme.version == load(tmp_path, TOML).version


def test_a_null_is_an_empty_setting_but_can_name_a_label(tmp_path):
    text = "fields:\n  result:\n    kind: single\n    holds: null\n    labels: [null, {name: ~}, {positive: null}]"
    labels = load(tmp_path, text, "scheme.yaml").field("result").labels
    assert [(label.name, label.definition) for label in labels] == [("null", ""), ("~", ""), ("positive", "")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    assert load(tmp_path, TOML.replace("\n", "\r\n"), encoding=encoding) == load(tmp_path, TOML)


def test_pasted_spaces_are_spaces_and_pasted_quotation_marks_are_named(tmp_path):
    assert load(tmp_path, TOML.replace(" = ", "\u00a0=\u00a0")) == load(tmp_path, TOML)
    with pytest.raises(SchemeError, match=r"line 3.*straight quotation marks"):
        load(tmp_path, TOML.replace('"single"', "“single”"))


def test_the_version_follows_the_content_and_ids_outlast_names(tmp_path):
    renamed = load(tmp_path, TOML.replace("[fields.design]", '[fields.design]\nname = "method"\nid = "design"'))
    assert renamed.version != load(tmp_path, TOML).version == load(tmp_path, f"# a comment\n{TOML}").version
    assert renamed.field("method").id == "design"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fields: {design: {kind: several, labels: [a]}}", "field 'design': 'kind' should be 'single'"),
        ("fields: {design: {labels: [a]}}", "field 'design': 'kind' is missing"),
        ("fields: {design: {kind: single}}", "field 'design': a single field needs labels"),
        ("fields: {design: {kind: multi, labels: [RCT, rct]}}", "field 'design': the label 'rct' is listed twice"),
        ("fields: {design: {kind: multi, labels: {a: x, a: y}}}", "line 1: 'a' is listed twice"),
        ("fields: {design: {kind: open, lables: [a]}}", "field 'design': 'lables' is not a known key"),
        ("fields: {design: {kind: multi, labels: [(none)]}}", "label '(none)'"),
        ("fields: {'a: b': {kind: open}}", "cannot hold a colon"),
        ("fields: {arms: {kind: records, fields: {role: {kind: single}}}}", "field 'arms', field 'role'"),
        ("fields: {design: {kind: single, labels: 'a, b'}}", "field 'design': 'labels'"),
        ("fields: [", "not valid YAML"),
        ("", "has no fields"),
        ("\0\0\0binary", "not a text file"),
    ],
)
def test_a_broken_scheme_is_one_line_that_names_the_place(tmp_path, text, message):
    with pytest.raises(SchemeError) as raised:
        load(tmp_path, text, "scheme.yml")
    assert message in str(raised.value)
    assert "scheme.yml" in str(raised.value) and "\n" not in str(raised.value)


def test_an_unknown_name_lists_the_shipped_schemes():
    with pytest.raises(SchemeError, match="ctg, evaluation"):
        load_scheme("nothing")


def test_a_scheme_past_the_limit_on_labels_is_refused(tmp_path):
    names = ", ".join(f'"label {number}"' for number in range(5001))
    with pytest.raises(SchemeError, match="more than 5000 labels"):
        load(tmp_path, f'[fields.topic]\nkind = "multi"\nlabels = [{names}]\n')
