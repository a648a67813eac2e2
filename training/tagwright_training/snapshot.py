"""The training set at one moment: fixed bytes, named by their hash."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from tagwright_core.engines.base import Example, Judgement, Marked
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Scheme
from tagwright_training.errors import TrainingError

Part = Literal["train", "validation", "held_out"]
_PARTS: tuple[Part, ...] = ("train", "validation", "held_out")  # from the least protected to the most
_DISTINCTIVE_TITLE = 30  # letters; shorter ones, such as "Editorial", are shared by different papers
_DISTINCTIVE_ABSTRACT = 200


@dataclass(frozen=True)
class Entry:
    example: Example
    part: Part = "train"
    # Quotes by field and label, best first. Those under the label "" bear on the field as a whole.
    evidence: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    # The reasoning of a suggestion, only if every settled field was accepted as suggested.
    accepted_reasoning: str = ""
    # Anything that copies of one paper share, such as a DOI. Text, abstract and title are compared anyway.
    same_as: tuple[str, ...] = ()

    @property
    def fingerprints(self) -> frozenset[str]:
        """Two entries that share one of these are the same paper."""
        paper = self.example.paper
        marks = [f"id {paper.id}", f"text {paper.text_version}", *(f"key {key}" for key in self.same_as if key)]
        for text, shortest in ((paper.title, _DISTINCTIVE_TITLE), (paper.abstract, _DISTINCTIVE_ABSTRACT)):
            if len(letters := "".join(filter(str.isalnum, text.casefold()))) >= shortest:
                marks.append(f"words {letters}")
        return frozenset(hashlib.sha256(mark.encode(errors="replace")).hexdigest()[:16] for mark in marks)


@dataclass(frozen=True)
class Snapshot:
    scheme: Scheme
    jsonl: bytes = field(repr=False)  # a paper a line, as Hugging Face datasets reads it

    @classmethod
    def build(cls, scheme: Scheme, entries: Iterable[Entry]) -> "Snapshot":
        """Leaves out what nobody has judged. Copies of a paper all go to the most protected part among them."""
        ordered = sorted(entries, key=lambda entry: entry.example.paper.id)
        if len({entry.example.paper.id for entry in ordered}) < len(ordered):
            raise TrainingError("The training set lists a paper twice; give each paper one entry.")
        lines = (_line(scheme, entry) for entry in _copies_together(ordered))
        return cls(scheme, "".join(filter(None, lines)).encode(errors="replace"))

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.scheme.version.encode() + self.jsonl).hexdigest()

    def entries(self, *parts: Part) -> list[Entry]:
        rows = map(json.loads, self.jsonl.splitlines())
        return [_entry(row) for row in rows if not parts or row["part"] in parts]

    def gate_examples(self, seen: Iterable[str] = ()) -> list[Example]:
        """The held-out papers, each once, without those whose fingerprints are in `seen` (see `Card.seen`)."""
        known = set(seen)
        examples = []
        for entry in self.entries("held_out"):
            if known.isdisjoint(entry.fingerprints):
                examples.append(entry.example)
            known |= entry.fingerprints
        return examples


def settled_fields(scheme: Scheme, example: Example) -> list[Field]:
    return [each for each in judged_fields(scheme, example) if example.fields[each.name].settled]


def judged_fields(scheme: Scheme, example: Example) -> list[Field]:
    return [
        each
        for each in scheme.fields
        if (judgement := example.fields.get(each.name))
        and (judgement.settled or (not each.type.has_rows and (judgement.yes or judgement.no)))
    ]


def _copies_together(entries: Sequence[Entry]) -> list[Entry]:
    marks = [entry.fingerprints for entry in entries]
    ranks = [_PARTS.index(entry.part) for entry in entries]
    highest: dict[str, int] = {}
    while True:  # again and again, since A can be a copy of B by title and B of C by DOI
        for own, rank in zip(marks, ranks, strict=True):
            highest.update({mark: max(rank, highest.get(mark, 0)) for mark in own})
        raised = [max(highest[mark] for mark in own) for own in marks]
        if raised == ranks:
            return [replace(entry, part=_PARTS[rank]) for entry, rank in zip(entries, ranks, strict=True)]
        ranks = raised


def _line(scheme: Scheme, entry: Entry) -> str:
    labels = {}
    for each in judged_fields(scheme, entry.example):
        judgement = entry.example.fields[each.name]
        yes, no = _names(each, judgement.yes), _names(each, judgement.no)
        # Once a chosen label has left the scheme, what remains is no longer the whole answer.
        settled = judgement.settled and not (each.closed and any(not each.label(name) for name in judgement.yes))
        if settled or yes or no:
            labels[each.name] = {"settled": settled, "yes": yes, "no": no, "rows": judgement.rows}
    if not labels:
        return ""
    paper = entry.example.paper
    marked = {name: asdict(each) for name, each in entry.example.marked.items() if name in labels}
    row = {
        "id": paper.id,
        "part": entry.part,
        "title": paper.title,
        "abstract": paper.abstract,
        "sections": [{"heading": s.heading, "text": s.text, "appendix": s.appendix} for s in paper.sections],
        # As JSON text, so that every line has the same column types however little of it is filled in.
        "labels": json.dumps(labels, ensure_ascii=False, sort_keys=True),
        "evidence": json.dumps(entry.evidence, ensure_ascii=False, sort_keys=True, default=dict),
        "marked": json.dumps(marked, ensure_ascii=False, sort_keys=True),
        "same_as": json.dumps(sorted(entry.same_as), ensure_ascii=False),
        "accepted_reasoning": entry.accepted_reasoning,
    }
    return json.dumps(row, ensure_ascii=False) + "\n"


def _names(field: Field, names: Iterable[str]) -> list[str]:
    known = {name: field.label(name) for name in names}
    return sorted({label.name if label else name for name, label in known.items() if label or not field.closed})


def _entry(row: dict[str, Any]) -> Entry:
    paper = Paper(row["id"], row["title"], row["abstract"], tuple(Section(**each) for each in row["sections"]))
    fields = {
        name: Judgement(frozenset(each["yes"]), frozenset(each["no"]), each["settled"], tuple(each["rows"]))
        for name, each in json.loads(row["labels"]).items()
    }
    marked = {
        name: Marked(tuple(map(tuple, each["supporting"])), tuple(each["rejected"]))
        for name, each in json.loads(row.get("marked", "{}")).items()  # a job from an earlier release has none
    }
    evidence, same_as = json.loads(row["evidence"]), tuple(json.loads(row["same_as"]))
    return Entry(Example(paper, fields, marked), row["part"], evidence, row["accepted_reasoning"], same_as)
