"""Scores an engine on a records field of a labelled pack, beside the best constant answer.

    python benchmarks/records.py PACK --field measures

Rows are compared as multisets: whole, by each closed column, and by name. For each split the engine and the
constant answer learn from the training papers alone.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packs import DEFAULT_CACHE, Pack, load_pack, read_pdfs
from quality import _engine

from tagwright_core import gate
from tagwright_core.engines.base import Engine, Example, Row
from tagwright_core.engines.llm.answers import Answer, labels_of
from tagwright_core.errors import TagwrightError
from tagwright_core.metrics import View, answers_of, compare_part, measure, parts_of, totals
from tagwright_core.names import fold
from tagwright_core.scheme import Field, Scheme

_WHOLE = "whole row"
_MOST_CONSTANT_ROWS = 12
# What coders write in a column of names when the paper gives none.
_NO_NAME = {"not given", "none given", "n/a"}


def with_names(pack: Pack, field: Field, key: str) -> Pack:
    """The pack's `key` column becomes a verbatim column of names, as in the qcet scheme."""

    def named(row: Row) -> Row:
        return {**row, key: None} if fold("".join(labels_of(row.get(key)))) in _NO_NAME else row

    scheme = pack.scheme.model_dump()
    (columns,) = (each["fields"] for each in scheme["fields"] if each["name"] == field.name)
    next(column for column in columns if column["name"] == key).update(holds="name", verbatim=True)
    judgements = {
        paper: {
            name: replace(judgement, rows=tuple(map(named, judgement.rows))) if name == field.name else judgement
            for name, judgement in own.items()
        }
        for paper, own in pack.judgements.items()
    }
    return replace(pack, scheme=Scheme.model_validate(scheme), judgements=judgements)


def constant_answer(field: Field, part: View | None, examples: Sequence[Example]) -> Answer:
    """The rows that score best on the examples in this part alone. A row may come several times."""
    part = part or (lambda rows: Counter(_closed_cells(field, row) for row in rows or () if isinstance(row, dict)))
    judgements = [each.fields[field.name] for each in examples if field.name in each.fields]
    papers: Counter[tuple[object, int]] = Counter()  # that have at least so many copies
    rows: dict[object, Row] = {}
    for judgement in judgements:
        rows |= {value: row for row in judgement.rows for value in part([row])}
        papers.update((value, copy) for value, count in part(list(judgement.rows)).items() for copy in range(count))
    ranked = [rows[value] for (value, _), _ in papers.most_common(_MOST_CONSTANT_ROWS)]
    answers: list[Answer] = [{field.name: ranked[:size]} for size in range(1, len(ranked) + 1)]

    def f1(answer: Answer) -> float:
        return float(measure(totals(compare_part(field, part, each, answer) for each in judgements), "micro_f1"))

    return max(answers, key=f1, default={})


def _closed_cells(field: Field, row: Row) -> tuple[str, ...]:
    return tuple(str(row.get(column.name)) for column in field.fields if column.closed)


def engine_answers(pack: Pack, field: Field, engine: Engine) -> gate.Answers:
    answers: dict[str, Answer] = {}
    for split in pack.splits:
        papers = [pack.papers[key] for key in split.test]
        answers |= answers_of(engine.code(papers, pack.scheme, [field], pack.examples(split.train)))
    return answers


def scores(pack: Pack, field: Field, answers: gate.Answers) -> Iterator[tuple[str, dict[str, gate.Scores]]]:
    tested = pack.examples(key for split in pack.splits for key in split.test)

    def of_part(name: str, given: gate.Answers) -> gate.Scores:
        card = gate.score(Scheme(name=field.name, fields=(field,)), tested, given)
        return card.fields[field.name] if name == _WHOLE else card.parts[field.name][name]

    for name, part in {_WHOLE: None, **parts_of(field)}.items():
        constant: dict[str, Answer] = {}
        for split in pack.splits:
            constant |= dict.fromkeys(split.test, constant_answer(field, part, pack.examples(split.train)))
        yield name, {"engine": of_part(name, answers), "constant": of_part(name, constant)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--field", default="measures")
    parser.add_argument("--no-names", action="store_true", help="do not mark the field's key column as its names")
    parser.add_argument("--engine", choices=["quick", "llm"], default="quick")
    parser.add_argument("--config", type=Path, help="a TOML file whose [quick] or [llm] table sets up the engine")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="where text and embeddings are kept")
    parser.add_argument("--out", type=Path, help="also write the predictions, for the pack's own scorer")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    pack = load_pack(args.pack)
    field = pack.scheme.field(args.field)
    if field is None or field.kind != "records" or not pack.splits:
        raise TagwrightError(f"{args.pack} needs a records field '{args.field}', and a splits.json.")
    key = json.loads((args.pack / "fields.json").read_text(encoding="utf-8"))[field.name].get("key")
    if key and not args.no_names:
        pack = with_names(pack, field, key)
    (field,) = (each for each in pack.scheme.fields if each.name == field.name)
    answers = engine_answers(read_pdfs(pack, args.cache), field, _engine(args.engine, args.config, args.cache))
    if args.out:
        lines = (json.dumps({"id": paper, "labels": answer}) + "\n" for paper, answer in answers.items())
        args.out.write_text("".join(lines), encoding="utf-8")
    found = dict(scores(pack, field, answers))
    if args.json:
        print(json.dumps({part: {who: each.model_dump() for who, each in own.items()} for part, own in found.items()}))
        return
    print(f"{'':20}{'':10}{'Micro-F1 (95% interval)':26}{'Exact':8}Jaccard")
    for part, own in found.items():
        for who, each in own.items():
            f1, exact, jaccard = each.metrics["micro_f1"], each.metrics["exact_match"], each.metrics["jaccard"]
            interval = f"{f1.value:.3f} ({f1.low:.3f} to {f1.high:.3f})"
            print(f"{part:20}{who:10}{interval:26}{exact.value:<8.3f}{jaccard.value:.3f}")


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
