"""Agreement, against the `krippendorff` package and scikit-learn."""

import csv
import random
from collections import defaultdict

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score, jaccard_score
from sklearn.preprocessing import MultiLabelBinarizer

from tagwright_core.agreement import agreement

krippendorff = pytest.importorskip("krippendorff")


def library_alpha(units, nominal):
    values = list({value for unit in units for value in unit.values()})
    coders = sorted({coder for unit in units for coder in unit})
    data = [[values.index(unit[coder]) if coder in unit else np.nan for unit in units] for coder in coders]
    distances = np.array([[1 - len(a & b) / len(a | b) for b in values] for a in values])

    def jaccard(v1, v2, i1, i2, n_v, dtype):
        return distances[i1, i2]

    domain = list(range(len(values)))
    return krippendorff.alpha(data, value_domain=domain, level_of_measurement="nominal" if nominal else jaccard)


def assert_equals_the_libraries(units, nominal, every=1):
    found = agreement(units)
    assert found.alpha == pytest.approx(library_alpha(units, nominal))
    assert found.pairs
    for pair in found.pairs[::every]:
        one, other = ([unit[coder] for unit in units if set(pair.coders) <= unit.keys()] for coder in pair.coders)
        names = [[repr(sorted(value)) for value in side] for side in (one, other)]
        if len({*names[0], *names[1]}) == 1:
            assert pair.kappa is None
            continue
        assert pair.kappa == pytest.approx(cohen_kappa_score(*names))
        matrices = list(map(MultiLabelBinarizer().fit(one + other).transform, (one, other)))
        assert pair.exact_match == pytest.approx(accuracy_score(*matrices))
        assert pair.f1 == pytest.approx(f1_score(*matrices, average="micro"))
        assert pair.jaccard == pytest.approx(jaccard_score(*matrices, average="samples"))


@pytest.mark.parametrize("most_labels", [1, 3])
def test_random_coders_with_gaps(most_labels):
    chance = random.Random(most_labels)
    units = [
        {
            coder: frozenset(chance.sample("abcd", chance.randint(1, most_labels)))
            for coder in "XYZ"
            if chance.random() < 0.8
        }
        for _ in range(40)
    ]
    assert_equals_the_libraries(units, nominal=most_labels == 1)


@pytest.mark.parametrize("column", ["system_task", "op_instrument_type", "op_form", "criterion_paraphrase"])
def test_the_coders_of_howcroft_2020(shared_data, column):
    given = defaultdict(lambda: defaultdict(list))
    with (shared_data / "spreadsheets" / "howcroft-2020-agreement.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["key"] and row[column].strip():
                given[row["key"]][row["source_spreadsheet"]].append(row[column].strip())
    sets = [{coder: frozenset(values) for coder, values in paper.items()} for paper in given.values()]
    firsts = [{coder: frozenset(values[:1]) for coder, values in paper.items()} for paper in given.values()]
    assert agreement(sets).papers >= 10
    assert_equals_the_libraries(sets, nominal=False, every=4)
    assert_equals_the_libraries(firsts, nominal=True, every=4)


def test_what_cannot_be_measured_is_none():
    same = frozenset("a")
    found = agreement([{"X": same, "Y": same}, {"X": frozenset("b")}])
    assert (found.papers, found.alpha, found.kappa, found.exact_match) == (1, None, None, 1)
    assert agreement([]).exact_match is None
