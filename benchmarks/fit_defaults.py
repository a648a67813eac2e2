"""Fits the quick engine's default weights, and prints them beside those that it ships with.

    python benchmarks/fit_defaults.py DATA/cancer-hallmarks DATA/rct-reporting --topics DATA/rct-reporting

Only the packs' tuning papers are read (see confidence.py), and each scheme counts the same. There are three tables:

    passages    SALIENCE_WEIGHTS and RELEVANCE_WEIGHTS: a softmax over a paper's passages, against marked evidence
    zero shot   ZERO_SHOT_WEIGHTS: a logistic model of the labels, with an intercept for each scheme
    trained     the trained weights of FEATURES: the same on leave-one-out features, with an intercept for each label

Each table's features are worked out with the shipped weights of those above it, so adopt one table at a time. Judge a
change with `confidence.py --tuning`.
"""

import argparse
import gzip
import json
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from confidence import tuning_papers, with_topics
from packs import DEFAULT_CACHE, Pack, load_pack
from scipy.optimize import minimize
from scipy.special import log_softmax

from tagwright_core.engines.quick import QuickSettings
from tagwright_core.engines.quick.calibration import LogLoss
from tagwright_core.engines.quick.classifier import Classifier
from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.features import FEATURES
from tagwright_core.engines.quick.index import SALIENCE_WEIGHTS, Indexer, salience_signals
from tagwright_core.engines.quick.matching import RELEVANCE_WEIGHTS, ZERO_SHOT_WEIGHTS
from tagwright_core.engines.quick.representation import Representer
from tagwright_core.engines.quick.targets import groups_of, settled_of, truth_of
from tagwright_core.errors import TagwrightError
from tagwright_core.passages import passages

PENALTY = 1e-5  # on the squared weights, beside a loss per true label
CHECKED = 100  # papers from which the trained features are worked out
EVIDENCE_PAPERS = 60

Evidence = Mapping[str, Mapping[str, Sequence[str]]]  # by paper and label


@dataclass(frozen=True)
class Problem:
    """One scheme's part in a fit."""

    features: Floats  # the last axis is that of the weights
    loss: Callable[[Floats], tuple[float, Floats]]  # of the logits, with its slope in each
    size: float  # by which the loss is divided
    intercepts: int = 0  # none, one, or one for each label


class Sample:
    """A pack's tuning papers, as the engine sees them."""

    def __init__(self, pack: Pack, encoder: Encoder, most: int) -> None:
        ids = tuning_papers(pack)
        self.examples = pack.examples(random.Random(0).sample(ids, min(most, len(ids))))
        fields = tuple(field for field in pack.scheme.fields if field.name in pack.scored_fields)
        self.groups = groups_of(pack.scheme.model_copy(update={"fields": fields}), [])
        self._indexer, self._representer = Indexer(encoder), Representer(self.groups, encoder)
        indexes = {each.paper.id: self._indexer.index(each.paper, True) for each in self.examples}
        self._indexes = {key: index for key, index in indexes.items() if index}
        self.examples = [each for each in self.examples if each.paper.id in self._indexes]
        self._papers = list(map(self._representer.represent, self._indexes.values()))
        self._truth = truth_of(self.groups, self.examples)

    def passages(self, evidence: Evidence) -> Problem | None:
        """A case for each label that has marked evidence. Its loss is that of ranking the marked passages first."""
        blocks, marks = [], []
        labels = [target.label.name for group in self.groups for target in group.targets]
        for example in self.examples[:EVIDENCE_PAPERS]:
            paper, index = example.paper, self._indexes[example.paper.id]
            found = passages(paper, appendices=True)
            texts = [" ".join(each.text.split()) for each in found]
            salience = salience_signals(found, index.spans[:, 0], bool(paper.abstract))
            relevance = self._representer.matcher.passage_signals(index)
            for target, label in enumerate(labels):
                quotes = [" ".join(each.split()) for each in evidence[paper.id].get(label, ())]
                marked = np.array([any(text in quote or quote in text for quote in quotes) for text in texts])
                if marked.any():
                    own = (relevance[name][:, target] for name in RELEVANCE_WEIGHTS)
                    blocks.append(np.column_stack([*own, *(salience[name] for name in SALIENCE_WEIGHTS)]))
                    marks.append(marked / marked.sum())
        if not blocks:
            return None
        ends, wanted = np.cumsum([len(each) for each in marks])[:-1], np.concatenate(marks)

        def loss(logits: Floats) -> tuple[float, Floats]:
            logs = np.concatenate([log_softmax(each) for each in np.split(logits, ends)])
            return float(-logs @ wanted), np.exp(logs) - wanted

        return Problem(np.vstack(blocks), loss, len(blocks))

    def zero_shot(self, names: Sequence[str]) -> Problem:
        features = np.array([[paper.match.signals[name] for name in names] for paper in self._papers])
        return self._labels(features.transpose(0, 2, 1), self._truth, 1)

    def trained(self, names: Sequence[str]) -> Problem:
        truth, settled = self._truth[:CHECKED], settled_of(self.groups, self.examples[:CHECKED])
        features = Classifier(self.groups, self._papers[:CHECKED], truth, settled).features
        return self._labels(np.dstack([features[name] for name in names]), truth, truth.shape[1])

    def _labels(self, features: Floats, truth: Floats, intercepts: int) -> Problem:
        size = float(np.nansum(truth))
        return Problem(features, LogLoss(self.groups, truth), size, intercepts)


def fit(problems: Sequence[Problem], start: Floats, fixed: bool = False) -> tuple[Floats, list[float]]:
    """The weights of least loss, and each scheme's loss with them. If they are `fixed`, only the intercepts move."""
    cuts = np.cumsum([len(start), *(each.intercepts for each in problems)])
    losses: list[float] = []

    def objective(point: Floats) -> tuple[float, Floats]:
        weights, *intercepts = np.split(point, cuts[:-1])
        gradient, rest = 2 * PENALTY * weights, []
        losses.clear()
        for problem, own in zip(problems, intercepts, strict=True):
            loss, slopes = problem.loss(problem.features @ weights + (own if len(own) else 0))
            losses.append(loss / problem.size)
            gradient += np.tensordot(slopes, problem.features, slopes.ndim) / problem.size
            rest.append(slopes.reshape(-1, len(own)).sum(axis=0) / problem.size if len(own) else own)
        return sum(losses) + PENALTY * float(weights @ weights), np.concatenate([gradient * (not fixed), *rest])

    point = minimize(objective, np.pad(start, (0, cuts[-1] - len(start))), jac=True, method="L-BFGS-B").x
    objective(point)
    return point[: len(start)], losses


def report(table: str, shipped: Mapping[str, float], problems: Sequence[Problem]) -> None:
    start = np.array(list(shipped.values()), dtype=float)
    (fitted, losses), (_, shipped_losses) = fit(problems, np.zeros_like(start)), fit(problems, start, fixed=True)
    weights = {name: [shipped[name], round(float(each), 2)] for name, each in zip(shipped, fitted, strict=True)}
    by_scheme = np.column_stack([shipped_losses, losses]).round(3).tolist()
    print(json.dumps({"table": table, "shipped_and_fitted": weights, "losses_by_scheme": by_scheme}), flush=True)


def marked_evidence(folder: Path) -> Evidence:
    with gzip.open(folder / "papers.jsonl.gz", "rt", encoding="utf-8") as lines:
        return {row["id"]: row.get("evidence_by_label") or {} for row in map(json.loads, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packs", type=Path, nargs="+")
    parser.add_argument("--topics", type=Path, metavar="RCT_REPORTING", help="add the trial topics scheme")
    parser.add_argument("--papers", type=int, default=300, help="the most to take from a pack")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    args = parser.parse_args()

    encoder = Encoder(args.cache, QuickSettings())
    samples = [Sample(load_pack(folder), encoder, args.papers) for folder in args.packs]
    ranking = [each.passages(marked_evidence(folder)) for each, folder in zip(samples, args.packs, strict=True)]
    if any(ranking):
        report("passages", RELEVANCE_WEIGHTS | SALIENCE_WEIGHTS, list(filter(None, ranking)))
    if args.topics:
        samples.append(Sample(with_topics(load_pack(args.topics)), encoder, args.papers))
    # The intercepts stand in for what is the same on every paper. The constants are set so that few labels apply.
    zero_shot = {name: weight for name, weight in ZERO_SHOT_WEIGHTS.items() if name != "constant"}
    report("zero shot", zero_shot, [each.zero_shot(list(zero_shot)) for each in samples])
    trained = {name: each.trained for name, each in FEATURES.items() if name not in ("constant", "mean zero shot")}
    report("trained", trained, [each.trained(list(trained)) for each in samples])


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
