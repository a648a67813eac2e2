"""The training set, taken from the store."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tagwright.domain.codings import CodingRecord
from tagwright.domain.review import Review
from tagwright.domain.scoring import given_blind
from tagwright.domain.verdicts import Verdict, judge_history
from tagwright.domain.vocabulary import Vocabulary
from tagwright.store import codings, models, papers, synonyms, verdicts
from tagwright.sync import learn
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, Example
from tagwright_core.metrics import answers_of, compare_answer
from tagwright_training.adapters import Version
from tagwright_training.snapshot import Entry, Part, Snapshot, settled_fields


@dataclass(frozen=True)
class Dataset:
    snapshot: Snapshot
    taught: list[Example]  # the training and validation papers
    examples: list[Example]  # those of them that an engine has coded, and so can be given as examples
    blind: frozenset[str]  # held-out papers whose every settled value was given in the blind sample, as in `report`

    def held_out(self, *contenders: Version | None) -> list[Example]:
        """The held-out papers with a settled field that no contender has learnt from."""
        seen = [mark for version in contenders if version for mark in version.card.seen]
        return [each for each in self.snapshot.gate_examples(seen) if settled_fields(self.snapshot.scheme, each)]


def take(workspace: Workspace, review: Review) -> Dataset:
    """Draws each new paper's part. That holds for life, unless the paper proves a copy of a better protected one."""
    db = workspace.db
    # In this order, so that a paper which becomes held out meanwhile is taken as held out.
    examples = {e.paper.id: e for held_out in (False, True) for e in learn.examples(db, review, held_out, not held_out)}
    records = {paper.id: paper for paper in papers.of_review(db, review.id)}
    histories, vocabulary = verdicts.of_review(db, review.id), synonyms.vocabulary(db, review)
    merged = defaultdict(list)
    for paper in records.values():
        merged[paper.merged_into or paper.id].append(f"paper {paper.id}")
    with db.transaction():
        parts = models.parts(db, review.id)
        for paper in (records[int(paper_id)] for paper_id in examples):
            part: Part = "held_out" if paper.held_out else parts.get(paper.id) or _draw(workspace)
            if part != parts.get(paper.id):
                models.set_part(db, paper.id, part)
                parts[paper.id] = part

    def entry(example: Example) -> Entry:
        paper = records[int(example.paper.id)]
        same_as = (paper.doi.strip().casefold(), *merged[paper.id])
        if parts[paper.id] == "held_out" or paper.coding_id is None:
            return Entry(example, parts[paper.id], same_as=same_as)
        record = codings.get(db, review, paper.coding_id)
        accepted = _accepted_unchanged(review, example, record, histories.get(paper.id, ()))
        reasoning = record.coding.reasoning if accepted else ""
        return Entry(example, parts[paper.id], _evidence(record.coding), reasoning, same_as)

    def is_blind(paper_id: int) -> bool:
        unseen = given_blind(records[paper_id], histories.get(paper_id, ()))
        return _is_as_given(review, vocabulary, examples[str(paper_id)], unseen)

    snapshot = Snapshot.build(review.scheme, map(entry, examples.values()))
    placed = {each.example.paper.id: each.part for each in snapshot.entries()}
    with db.transaction():
        for paper_id, part in placed.items():
            if part != parts[int(paper_id)]:
                models.set_part(db, int(paper_id), part)
    held_out = {paper_id for paper_id, part in placed.items() if part == "held_out"}
    taught = [examples[paper_id] for paper_id in placed if paper_id not in held_out]
    return Dataset(
        snapshot,
        taught,
        [each for each in taught if records[int(each.paper.id)].coding_id is not None],
        frozenset(key for key in held_out if is_blind(int(key))),
    )


def _draw(workspace: Workspace) -> Part:
    return "validation" if random.random() < workspace.config.training.validation_share else "train"


def _evidence(coding: Coding) -> dict[str, dict[str, list[str]]]:
    return {
        name: {
            "": [each.quote for each in result.evidence],
            **{score.label: [each.quote for each in score.evidence] for score in result.scores if score.evidence},
        }
        for name, result in coding.fields.items()
    }


def _accepted_unchanged(review: Review, example: Example, record: CodingRecord, history: Sequence[Verdict]) -> bool:
    """Whether people settled the paper exactly as this coding answered.

    Reasoning that invented a quote has a gap in its place, which must not be learnt.
    """
    coding, fields = record.coding, settled_fields(review.scheme, example)
    if not fields or coding.dropped_quotes or coding.mixed:
        return False
    answer = answers_of([coding])[coding.paper_id]
    in_view = {verdict.field_id for verdict in history if verdict.coding_id == record.id}
    return all(each.id in in_view and compare_answer(each, example.fields[each.name], answer).exact for each in fields)


def _is_as_given(review: Review, vocabulary: Vocabulary, example: Example, given: Sequence[Verdict]) -> bool:
    for field in settled_fields(review.scheme, example):
        then, now = judge_history(field, given), example.fields[field.name]
        if not then.settled or vocabulary.members(field, then) != vocabulary.members(field, now):
            return False
    return True
