"""Loads a labelled pack (papers.jsonl.gz, fields.json, splits.json) as a scheme, papers and examples.

Papers carry text only. Labels leave a pack through `examples` alone, as does marked evidence, which is loaded only
when asked for.
"""

import gzip
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs
from tqdm import tqdm

from tagwright_core.engines.base import Example, Judgement, Marked
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.numerals import canonical
from tagwright_core.paper import Paper, Section
from tagwright_core.reading import Reader
from tagwright_core.scheme import Field, Scheme

DEFAULT_CACHE = platformdirs.user_cache_path("tagwright", appauthor=False) / "benchmarks"


@dataclass(frozen=True)
class Split:
    train: tuple[str, ...]
    test: tuple[str, ...]


@dataclass(frozen=True)
class Pack:
    scheme: Scheme
    papers: Mapping[str, Paper]  # from the packed text
    pdfs: Mapping[str, Path]
    judgements: Mapping[str, Mapping[str, Judgement]]
    splits: tuple[Split, ...]
    scored_fields: tuple[str, ...]
    groups: Mapping[str, str]  # papers of one study share a group, and belong on one side of a split
    marks: Mapping[str, Mapping[str, Marked]]

    def examples(self, ids: Iterable[str]) -> list[Example]:
        return [Example(self.papers[key], self.judgements[key], self.marks.get(key, {})) for key in ids]

    def with_papers(self, papers: Iterable[Paper]) -> "Pack":
        return replace(self, papers={**self.papers, **{paper.id: paper for paper in papers}})


def load_pack(folder: Path, marked: bool = False) -> Pack:
    try:
        fields = json.loads((folder / "fields.json").read_text(encoding="utf-8"))
        with gzip.open(folder / "papers.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines if line.strip()]
        splits = folder / "splits.json"
        protocol = json.loads(splits.read_text(encoding="utf-8")) if splits.exists() else {}
    except (OSError, ValueError) as error:
        raise TagwrightError(f"{folder} is not a pack: {error}") from error
    scheme = load_scheme(folder.resolve().name, fields)
    return Pack(
        scheme,
        papers={row["id"]: _paper(row) for row in rows},
        pdfs={row["id"]: folder / row["pdf"] for row in rows if row.get("pdf")},
        judgements={row["id"]: _judgements(scheme, row.get("labels") or {}) for row in rows},
        splits=tuple(Split(tuple(each["train"]), tuple(each["test"])) for each in protocol.get("splits", ())),
        scored_fields=tuple(protocol.get("scored_fields", fields)),
        groups={row["id"]: str(row.get("group") or row["id"]) for row in rows},
        marks={row["id"]: _marks(scheme, row) for row in rows} if marked else {},
    )


def load_scheme(name: str, fields: Mapping[str, Any]) -> Scheme:
    """The people who labelled a pack saw whole papers, so engines see the appendices too."""
    return Scheme.model_validate({"name": name, "appendices": True, "fields": _fields(fields)})


def read_pdfs(pack: Pack, cache_dir: Path, then: Callable[[Paper], object] = lambda paper: None) -> Pack:
    """The pack with its PDFs' text in place of the packed text. `then` gets each paper while the next is read."""
    ids = {path: key for key, path in pack.pdfs.items()}
    papers = []
    with Reader(cache_dir) as reader:
        for path, outcome in tqdm(reader.read_many(ids), "Reading", len(ids), disable=None if ids else True):
            if isinstance(outcome, ReadError):
                print(f"{outcome} Using its title and abstract.", file=sys.stderr)
                papers.append(replace(pack.papers[ids[path]], sections=(), source="abstract"))
            else:
                papers.append(replace(outcome, id=ids[path]))
            then(papers[-1])
    return pack.with_papers(papers)


def _fields(fields: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "kind": field["kind"],
            "question": field.get("question") or "",
            "labels": [{"name": label, "definition": text or ""} for label, text in field.get("labels", {}).items()],
            "fields": _fields(field.get("fields", {})),
            # The format lets any list be empty.
            "none_applies": field["kind"] in ("multi", "open"),
        }
        for name, field in fields.items()
    ]


def _paper(row: Mapping[str, Any]) -> Paper:
    sections = tuple(Section(each.get("heading") or "", each["text"]) for each in row.get("sections") or ())
    return Paper(
        row["id"], row.get("title") or "", row.get("abstract") or "", sections, "text" if sections else "abstract"
    )


def _marks(scheme: Scheme, row: Mapping[str, Any]) -> dict[str, Marked]:
    """A field's passages, each with its label where the pack gives one."""
    marks, by_label = {}, row.get("evidence_by_label") or {}
    for field in scheme.fields:
        named = [(label.name, quote) for label in field.labels for quote in by_label.get(label.name, ())]
        taken = {quote for _, quote in named}
        if quotes := (row.get("evidence") or {}).get(field.name):
            marks[field.name] = Marked((*named, *(("", each) for each in quotes if each not in taken)))
    return marks


def _judgements(scheme: Scheme, labels: Mapping[str, Any]) -> dict[str, Judgement]:
    return {field.name: _judgement(field, labels[field.name]) for field in scheme.fields if field.name in labels}


def _judgement(field: Field, value: Any) -> Judgement:
    values = value if isinstance(value, list) else [] if value is None else [value]
    if field.type.has_rows:
        rows = tuple({name: _stored(cell) for name, cell in row.items()} for row in values)
        return Judgement(settled=True, rows=rows)
    names = (label.name if (label := field.label(each)) else each for each in map(str, map(_stored, values)))
    return Judgement(yes=frozenset(names), settled=True)


def _stored(value: Any) -> Any:
    """A number as the text that Tagwright stores; anything else as it is."""
    return canonical(value) if type(value) in (int, float) else value
