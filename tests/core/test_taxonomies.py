"""Tree-shaped labels: reading them, and scoring by level."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from support.taxonomy import LEVELS, MEASURES, OVERLAP, QCET, TAXONOMY
from tagwright_core import gate
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.errors import SchemeError
from tagwright_core.paper import Paper
from tagwright_core.scheme_files import load_scheme, scheme_from_data
from tagwright_core.sheets.codebooks import write_codebook
from tagwright_core.trees import levels_of, with_levels

CRITERION = MEASURES.tree_column


def topics(taxonomy=TAXONOMY, **keys):
    return scheme_from_data({"fields": {"topic": {"kind": "multi", "taxonomy": taxonomy, **keys}}}, "topics")


def test_numbered_nodes_and_leaves_are_labels_and_the_rest_headings():
    names = [label.name for label in CRITERION.labels]
    assert names == ["Sound Syntax", "Smooth Reading", "Pace", OVERLAP, "multiple", "not found"]
    assert [node.id for node in CRITERION.paths["QOG-w-3.1"]] == ["QO", "QOG", "QOG-w", "QOG-w-3", "QOG-w-3.1"]
    assert {CRITERION.label(each).name for each in ("qog-w-3.1", "QOG-w-3.1:Pace", "[QOG-w-3.1] Pace")} == {"Pace"}
    assert CRITERION.label("MERITS") is None and CRITERION.label("QOG") is None


def test_the_levels_follow_from_the_node():
    found = [tuple(levels_of(MEASURES, CRITERION.label(name)).values()) for name in ("Pace", OVERLAP, "multiple")]
    assert found == [("own right", "goodness", "whole"), ("target outputs", "goodness", "whole"), ()]


def test_without_a_taxonomy_the_columns_that_need_one_are_left_out():
    (measures,) = load_scheme("qcet").fields
    assert [column.name for column in measures.fields] == ["name", "location", "definition", "type", *LEVELS]
    with pytest.raises(SchemeError, match="needs its taxonomy"):
        topics("")
    with pytest.raises(SchemeError, match="the scheme has 0"):
        load_scheme("ctg", TAXONOMY)


def test_the_published_taxonomy_gives_every_criterion_three_levels(shared_data):
    folder = shared_data / "qcet-taxonomy"
    plain, defined = (
        load_scheme("qcet", str(folder / name)).fields[0] for name in ("taxonomy_v3.4.1.txt", "nodes.json")
    )
    criteria = [label for label in defined.tree_column.labels if label.node]
    assert len(criteria) == 111 and plain.tree_column.tree == defined.tree_column.tree
    assert all(label.definition and len(levels_of(defined, label)) == 3 for label in criteria)
    assert all(defined.tree_column.label(label.implies[1]) for label in defined.holding("name").labels)


@pytest.mark.parametrize(
    "saved",
    [
        TAXONOMY.replace("\n", "\r\n").encode("utf-16"),
        TAXONOMY.replace("\t", "    ").replace(":", ": ").replace("\n", "  \n\n").encode("utf-8-sig"),
        TAXONOMY.replace("QOG-w:Merits, all told", '"QOG-w:Merits, all told"').replace("\n", "\t\t\n").encode(),
    ],
)
def test_a_file_beside_the_scheme_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "tree.txt").write_bytes(saved)
    (tmp_path / "topics.toml").write_text('[fields.topic]\nkind = "multi"\ntaxonomy = "tree.txt"\n')
    assert load_scheme(tmp_path / "topics.toml") == topics()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A:One\n\tTwo\n", "line 2: 'Two' is not of the form ID:Name"),
        ("A:One\n\tB:Two\n\tb:Three\n", "two nodes with the id 'b'"),
        ("A:One\n\tB:Two\n    C:Three\n", "line 3: 'C' lines up with no node"),
        ("A:One\nB:Two\n", "no node under another"),
        ("<!doctype html>\n<html>", "is a web page"),
        ("".join(f"{' ' * depth}N{depth}:Node\n" for depth in range(30)), "levels deep"),
        ('[{"id": "A", "name": "One", "parent": "B"},\n{"id": "B", "name": "Two", "parent": "A"}]', "under itself"),
        ('[\n{"id": "A"}]', "node 1: 'name' is missing"),
        ("missing.txt", "cannot be read"),
    ],
)
def test_a_broken_taxonomy_is_explained(text, cause):
    with pytest.raises(SchemeError, match=cause):
        topics(text)


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ({"kind": "open", "taxonomy": TAXONOMY}, "only a single or multi field"),
        ({"kind": "single", "labels": ["a"], "verbatim": True}, "must be open"),
        ({"kind": "open", "holds": "standard"}, "must be single"),
        ({"kind": "open", "only_if": "other"}, "no label of a column with a taxonomy"),
    ],
)
def test_a_key_on_the_wrong_kind_of_column_is_explained(column, cause):
    with pytest.raises(SchemeError, match=cause):
        scheme_from_data({"fields": {"rows": {"kind": "records", "fields": {"cell": column}}}}, "rows")


def test_a_taxonomy_is_fetched_from_its_url(tmp_path):
    (tmp_path / "tree.txt").write_text(TAXONOMY)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            assert load_scheme("qcet", f"{address}/tree.txt") == QCET
            with pytest.raises(SchemeError, match="answered 404"):
                load_scheme("qcet", f"{address}/other.txt")
        finally:
            server.shutdown()


def test_the_scheme_can_define_rename_and_add_to_the_labels_of_a_tree():
    nodes = [{"id": 1, "name": "Care"}, {"id": 2, "name": "Other", "parent": 1}, {"id": 3, "name": "Other"}]
    own = {"Nursing": {"formerly": "care", "definition": "At the bedside."}, "unclear": ""}
    (topic,) = topics(json.dumps(nodes, indent=1), labels=own).fields
    found = [(label.name, label.node) for label in topic.labels]
    assert found == [("Nursing", "1"), ("Other (2)", "2"), ("Other (3)", "3"), ("unclear", "")]
    assert topic.label("1:Care").definition == "At the bedside."


def test_a_codebook_keeps_the_tree_and_the_columns_keys(tmp_path):
    write_codebook(tmp_path / "qcet.xlsx", QCET)
    assert load_scheme(tmp_path / "qcet.xlsx") == QCET


def part_scores(scheme, judgement, value):
    (field,) = scheme.fields
    card = gate.score(scheme, [Example(Paper("1", ""), {field.name: judgement})], {"1": {field.name: value}})
    found = {"complete": card.fields[field.name], **card.parts[field.name]}
    return {name: round(scores.metrics["micro_f1"].value, 2) for name, scores in found.items()}


def test_a_near_miss_in_a_tree_scores_on_the_levels_above_it():
    found = part_scores(topics(), Judgement(frozenset({"Pace", OVERLAP}), settled=True), ["Sound Syntax", OVERLAP])
    assert found == {"complete": 0.5, "level 1": 1, "level 2": 0.5, "level 3": 0.5, "level 4": 0.5}


def test_rows_are_scored_by_level_and_complete():
    def rows(*cells):
        return [with_levels(MEASURES, {"name": name, "type": "human", "criterion": label}) for name, label in cells]

    gold = Judgement(settled=True, rows=tuple(rows(("Flow", "Pace"), ("grammar", "Sound Syntax"))))
    assert part_scores(QCET, gold, rows(("flow", "Smooth Reading"), ("errors", "Smooth Reading"))) == {
        "complete": 0,
        "name": 0.5,
        "type": 1,
        "criterion": 0,
        "frame of reference": 1,
        "type of quality": 0.5,
        "aspect": 0.5,
        "all levels": 0.5,
    }
