"""A review under the qcet scheme: its rows, the table of criteria and names, and synonyms."""

import pytest

from support.commands import as_json, error_of, tagwright
from support.taxonomy import EVALUATION, OVERLAP, QCET, TAXONOMY, levels
from tagwright.reviews.actions import Action, act
from tagwright.reviews.views import counts, tallies
from tagwright.reviews.views.paper import paper_view
from tagwright.reviews.views.table import Filter, paper_table
from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme_files import load_scheme
from tagwright_core.sheets import read_table

CODED = [
    [("BLEU-4", OVERLAP), ("fluency", "Smooth Reading"), ("zest", "not found", "Liveliness"), (None, "Pace")],
    [("Bleu 4", OVERLAP), ("ROUGE-L", OVERLAP), ("fluency", "Sound Syntax"), ("verve", "not found", "liveliness")],
    [("BLEU-4", OVERLAP), ("=overall", "multiple"), ("fluency rating", "Smooth Reading"), ("speed", None)],
]


def save(lab, key, rows, **more):
    act(lab.workspace.db, lab.paper(key).id, Action(kind="rows", field="measures", rows=rows, **more))


@pytest.fixture
def lab(stand_in, make_lab):
    lab = make_lab(stand_in, scheme=QCET)
    lab.keys = [lab.add_paper(abstract=EVALUATION) for _ in range(4)]
    lab.sync()
    for key, rows in zip(lab.keys, CODED, strict=False):
        save(lab, key, [dict(zip(("name", "criterion", "proposed name"), row, strict=False)) for row in rows])
    save(lab, lab.keys[3], [{"name": "METEOR", "criterion": OVERLAP}], unchecked=True)
    return lab


def test_a_persons_rows_get_their_levels_and_words_not_in_the_paper_are_kept_and_questioned(lab):
    first, second, *_ = (paper_view(lab.workspace.db, lab.paper(key).id).fields[0] for key in lab.keys)
    assert levels(first.rows[0]) == ("target outputs", "goodness", "whole") and first.remark == ""
    assert second.rows[3]["name"] == "verve" and second.remark.endswith("that was read: “verve”.")
    with pytest.raises(TagwrightError, match="With 'Pace', 'aspect' is 'whole'"):
        save(lab, lab.keys[0], [{"criterion": "Pace", "aspect": "form"}])
    assert list(lab.judgement(lab.keys[0], "measures").rows) == first.rows


def test_the_table_gives_each_criterion_its_count_and_names_and_the_reduction(lab):
    found = as_json("scheme", "names")
    people = found["people"]
    table = [
        (each["label"], each["count"], [name for group in each["names"] for name in group["written"]])
        for each in people["criteria"]
    ]
    assert table == [
        (OVERLAP, 4, ["BLEU-4", "Bleu 4", "ROUGE-L"]),
        ("Smooth Reading", 2, ["fluency", "fluency rating"]),
        ("not found", 2, ["verve", "zest"]),
        ("Pace", 1, []),
        ("Sound Syntax", 1, ["fluency"]),
        ("multiple", 1, ["=overall"]),
        ("", 1, ["speed"]),
    ]
    shares = {"share": pytest.approx(3 / 7), "share_of_normalised": pytest.approx(2 / 6)}
    assert people["reduction"] == {"uses": 9, "as_written": 7, "normalised": 6, "standard": 4, **shares}
    assert [each["name"] for each in found["machine"]["names"]] == ["METEOR"]
    assert "7 names as written, 6 normalised, 4 standard: a reduction of 42.9%" in tagwright("scheme", "names").stdout


def test_a_synonym_changes_counts_and_filters_but_no_row_and_can_be_taken_back(lab):
    def papers_with_fluency():
        tallies.count_all(lab.workspace.db)
        db, facet = lab.workspace.db, "measures › name"
        counted = next(each for each in counts.distribution(db, lab.review, facet).labels if each.name == "fluency")
        assert paper_table(db, 1, Filter(label=[f"{facet}: Fluency"])).matches == counted.people
        return counted.people

    client, token = create_app(Service(lab.workspace), "token").test_client(), {"Authorization": "Bearer token"}
    before = [lab.verdicts(key) for key in lab.keys]
    assert client.get("/api/v1/reviews/1/names", headers=token).json["candidates"] == [["fluency rating", "fluency"]]
    assert papers_with_fluency() == 2
    body = {"field": "measures/name", "name": "fluency rating", "other": "fluency"}
    found = client.post("/api/v1/reviews/1/synonyms", json=body, headers=token).json
    assert (found["people"]["reduction"]["normalised"], found["candidates"], papers_with_fluency()) == (5, [], 3)
    tagwright("scheme", "rename", "measures/name", "called", "--yes")
    assert as_json("scheme", "names")["people"]["reduction"]["normalised"] == 5
    tagwright("scheme", "rename", "measures/called", "name", "--yes")
    tagwright("scheme", "synonym", "fluency rating", "fluency", "--apart")
    assert (papers_with_fluency(), as_json("scheme", "names")["candidates"]) == (2, [])
    assert [lab.verdicts(key) for key in lab.keys] == before
    assert "only in spelling" in error_of("scheme", "synonym", "BLEU-4", "bleu4", "--apart")
    assert "there are: measures/name" in error_of("scheme", "names", "--field", "measures/type")


def test_the_export_has_the_table_and_still_imports_unchanged(lab, tmp_path):
    tagwright("scheme", "synonym", "verve", "zest")
    tagwright("export", tmp_path / "out.csv")
    criteria, names, reduction = (
        list(read_table(tmp_path / f"out-{name}.csv").records()) for name in ("criteria", "names", "reduction")
    )
    assert [criteria[0][key] for key in ("node", "count", "original names")] == [
        "QTG-w-1",
        "4",
        "BLEU-4; Bleu 4; ROUGE-L",
    ]
    assert [(row["counted from"], row["count"]) for row in criteria[-2:]] == [
        ("people", "1"),
        ("machine, unchecked", "1"),
    ]
    changed = {(row["as written"], row["normalised"], row["why"]) for row in names if row["why"]}
    assert changed == {
        ("Bleu 4", "BLEU-4", "spelling"),
        ("verve", "zest", "synonym"),
        ("liveliness", "Liveliness", "spelling"),
    }
    assert (reduction[0]["names normalised"], reduction[0]["reduction"]) == ("5", "0.429")
    assert "'=overall" in (tmp_path / "out-criteria.csv").read_text(encoding="utf-8")
    tagwright("export", tmp_path / "out.xlsx")
    report = as_json("import", tmp_path / "out.xlsx", "--yes")
    assert (report["recorded"], report["unchanged"], report["problems"]) == (0, 4, [])


def test_a_sheet_may_name_criteria_by_their_nodes_and_keeps_its_spelling_of_names(lab, tmp_path):
    key = lab.coded_paper()
    (tmp_path / "in.csv").write_text(f'key,name,criterion\n{key},Bleu,"QTG-w-1:{OVERLAP}"\n{key},all,MULTIPLE\n')
    tagwright("import", tmp_path / "in.csv", "--yes")
    found = [(row["name"], row["criterion"], row["aspect"]) for row in lab.judgement(key, "measures").rows]
    assert found == [("Bleu", OVERLAP, "whole"), ("all", "multiple", None)]


def test_levels_follow_a_criterion_that_a_new_taxonomy_moves(lab, tmp_path):
    moved = TAXONOMY.replace("\t\t\t\t\tQOG-w-3.1:Pace\n", "") + "\t\t\t\tQTG-w-2:Pace\n"
    (tmp_path / "new.txt").write_text(moved)
    outcome = as_json("scheme", "apply", "qcet", "--taxonomy", tmp_path / "new.txt", "--yes")
    rows = lab.judgement(lab.keys[0], "measures").rows
    assert (outcome["reopened"], rows[3]["criterion"], rows[3]["frame of reference"]) == (0, "Pace", "target outputs")


def test_a_taxonomy_can_be_added_later_without_losing_rows(stand_in, make_lab, tmp_path):
    lab = make_lab(stand_in, scheme=load_scheme("qcet"))
    key = lab.coded_paper()
    save(lab, key, [{"name": "zest", "aspect": "form"}])
    assert as_json("scheme", "names")["people"]["reduction"]["standard"] is None
    (tmp_path / "tree.txt").write_text(TAXONOMY)
    assert as_json("scheme", "apply", "qcet", "--taxonomy", tmp_path / "tree.txt", "--yes")["reopened"] == 1
    (row,) = lab.judgement(key, "measures").rows
    assert (row["name"], row["aspect"], row["criterion"]) == ("zest", "form", None)


def test_an_open_fields_tags_are_counted_together_and_stay_as_they_are(stand_in_lab):
    lab, tags = stand_in_lab, ["country: Côte d'Ivoire", "country: Cote d’Ivoire", "country: Ivory Coast"]
    keys = [lab.coded_paper() for _ in tags]
    for key, tag in zip(keys, tags, strict=True):
        lab.edit(key, add=[tag])
    tagwright("scheme", "synonym", "ivory coast", "Côte d'Ivoire", "--field", "country")
    lab.sync()
    tallies.count_all(lab.workspace.db)
    assert counts.distribution(lab.workspace.db, lab.review, "country").labels == [
        counts.LabelCount("Côte d'Ivoire", 3)
    ]
    assert all(tag in lab.zotero.tags(key) for key, tag in zip(keys, tags, strict=True))
