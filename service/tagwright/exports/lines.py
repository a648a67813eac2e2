"""Everything that is known about a paper, a value a line, each with what stands behind it."""

from collections.abc import Iterator
from typing import NamedTuple

from tagwright.domain import positions
from tagwright.domain.judgements import judge, label_name, named_row
from tagwright.domain.ledger import Ledger
from tagwright.domain.statuses import WHOLE, ValueStatus
from tagwright.exports.answers import Answers, FieldAnswer
from tagwright.store.opinions import CONSENSUS, Opinion
from tagwright.store.verdicts import Verdict
from tagwright_core.engines.base import Row
from tagwright_core.scheme import NONE_APPLIES, Field

_NO_ANSWER = FieldAnswer(scores=[], rows=[])


class Line(NamedTuple):
    value: str | Row  # a label, or a record by the names of its columns and labels
    status: ValueStatus
    coder: str = ""
    confidence: float | None = None
    quote: str = ""
    page: int | None = None
    model: str = ""  # the source of the confidence, the quote and a suggestion
    scheme_version: str = ""


def field_lines(ledger: Ledger, field: Field, answers: Answers) -> list[Line]:
    result = answers["fields"].get(field.name, _NO_ANSWER)
    model, version = answers["model"], ledger.review.scheme.version
    opinions = [opinion for opinion in ledger.opinions if opinion.field_id == field.id]
    scores = {score["label"]: score for score in result["scores"]}

    def line(value: str | Row, status: ValueStatus, coder: str, version: str) -> Line:
        score = scores.get(value) if isinstance(value, str) else None
        if score is None:
            return Line(value, status, coder, model=model if status == "suggested" else "", scheme_version=version)
        best = next(iter(score["evidence"]), None)
        quote, page = best["quote"] if best else "", best["places"][0]["page"] if best and best["places"] else None
        return Line(value, status, coder, round(score["score"], 3), quote, page, model, version)

    verdicts = list(_verdicts(ledger, field))
    lines = [line(value, status, verdict.coder, verdict.scheme_version) for verdict, value, status in verdicts]
    settled = any(each.status in WHOLE for each in lines)
    if field.kind == "records":
        if not any(verdict.affirms for verdict, *_ in verdicts):
            lines += [line(row, "suggested", "", version) for row in result["rows"]]
    else:
        if ledger.paper.adoptable:
            inherited = (name for value, name in ledger.labels(field).items() if not ledger.affirmed(value))
            lines += [line(name, "inherited", "", version) for name in inherited]
        if not settled and (ledger.state.written or ledger.state.owed):
            lines += [line(name, "suggested", "", version) for name in ledger.suggestions(field).values()]
    overruled = opinions and positions.consensus(opinions, field)
    for opinion in positions.latest(opinions, field) if opinions else ():
        if overruled or not opinion.in_tags:
            values = _opinion_values(field, opinion)
            lines += [Line(value, "opinion", opinion.coder, scheme_version=opinion.scheme_version) for value in values]
    return lines or [Line("", "unknown", scheme_version=version)]


def _verdicts(ledger: Ledger, field: Field) -> Iterator[tuple[Verdict, str | Row, ValueStatus]]:
    if not (said := ledger.said(field)):
        return
    whole: ValueStatus = "accepted"
    # Reading the tags is most of an export's work, and the stored status already tells if any is in doubt.
    doubted = ledger.paper.status == "attention" and bool(ledger.doubts(field))
    if judge(field, said, doubted).settled and not any(
        verdict.unchecked and verdict.decision != "no" for verdict in said
    ):
        others_spoke = any(not opinion.in_tags for opinion in ledger.opinions)
        agreed = all(verdict.route == CONSENSUS for verdict in said if verdict.affirms)
        whole = "disputed" if others_spoke and ledger.disputed(field) else "consensus" if agreed else "settled"
    for verdict in sorted(said, key=lambda verdict: not verdict.affirms):
        value = named_row(field, verdict.row) if verdict.row else label_name(field, verdict)
        if verdict.affirms and (value is None or (verdict.outdated and whole == "accepted")):
            yield verdict, value or verdict.label, "unchecked" if verdict.unchecked else "outdated"
        elif verdict.affirms and value:
            yield verdict, value, "unchecked" if verdict.unchecked else whole
        elif verdict.decision == "no" and value and not verdict.outdated:
            yield verdict, value, "unchecked rejection" if verdict.unchecked else "rejected"


def _opinion_values(field: Field, opinion: Opinion) -> list[str | Row]:
    names = {label.id: label.name for label in field.labels}
    labels = [names.get(label_id, name) for label_id, name in opinion.labels.items()]
    return [*labels, *(named_row(field, row) for row in opinion.rows)] or [NONE_APPLIES]
