"""A review's agreement between coders, and the conflicts that wait for a consensus."""

from collections.abc import Sequence

from pydantic import BaseModel

from tagwright.domain import judgements, positions
from tagwright.domain.ledger import Ledger
from tagwright.domain.positions import LEAD, UNNAMED
from tagwright.store import opinions, papers, verdicts
from tagwright.store.opinions import Opinion
from tagwright.store.reviews import Review
from tagwright.store.verdicts import Verdict
from tagwright.workspace import Workspace
from tagwright_core.agreement import Chosen, PairAgreement, Unit, agreement
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field, Kind


class FieldAgreement(BaseModel):
    field: str  # "field/column" for the labels used anywhere in one column of a records field
    kind: Kind
    papers: int
    alpha: float | None
    kappa: float | None
    exact_match: float | None
    f1: float | None
    jaccard: float | None
    pairs: list[PairAgreement]


class Position(BaseModel):
    coder: str
    labels: list[str]
    rejected: list[str]
    rows: list[Row]
    none_applies: bool
    whole: bool  # false if the lead has judged only some labels


class Disagreement(BaseModel):
    paper_id: int
    key: str
    title: str
    field: str
    kind: Kind
    positions: list[Position]


class ReviewAgreement(BaseModel):
    coders: list[str]
    papers: int  # on which some field has two coders
    fields: list[FieldAgreement]
    conflicts: list[Disagreement]
    resolved: int  # fields of papers with a recorded consensus


def review_agreement(workspace: Workspace, review: Review) -> ReviewAgreement:
    db = workspace.db
    coded: dict[str, list[dict[str, Judgement]]] = {field.id: [] for field in review.scheme.fields}
    spellings: dict[str, str] = {}
    conflicts: list[Disagreement] = []
    compared: set[int] = set()
    resolved = 0
    for paper_id, given in sorted(opinions.of_review(db, review.id, contested_only=True).items()):
        if (paper := papers.get(db, paper_id)).merged_into is not None:
            continue
        history = verdicts.of_paper(db, paper_id)
        ledger = Ledger(review, paper, history, workspace.now(), opinions=given)
        for field in review.scheme.fields:
            if len(values := _independent(field, history, given)) > 1:
                coded[field.id].append({spellings.setdefault(fold(name), name): values[name] for name in values})
                compared.add(paper_id)
            resolved += positions.consensus(given, field) is not None
            if ledger.disputed(field):
                held = [_position(coder, judgement) for coder, judgement in present_positions(ledger, field).items()]
                where = {"paper_id": paper_id, "key": paper.key, "title": paper.title}
                conflicts.append(Disagreement(**where, field=field.name, kind=field.kind, positions=held))
    return ReviewAgreement(
        coders=sorted(spellings.values()),
        papers=len(compared),
        fields=[each for field in review.scheme.fields for each in _figures(field, coded[field.id]) if each.papers],
        conflicts=conflicts,
        resolved=resolved,
    )


def present_positions(ledger: Ledger, field: Field) -> dict[str, Judgement]:
    """By coder. The tags go by the name of the coder whose sheet filled them, while nobody has changed them."""
    held = {coder or UNNAMED: value for coder, value in positions.beside_the_tags(ledger.opinions, field)}
    lead = ledger.judgement(field)
    if lead == Judgement():
        return held
    speakers = {(verdict.coder, verdict.route) for verdict in ledger.said(field)}
    names = (each.coder for each in positions.latest(ledger.opinions, field) if speakers == {(each.coder, each.route)})
    name = next(names, "")
    return {name if name and name not in held else LEAD: lead} | held


def _independent(field: Field, history: Sequence[Verdict], given: Sequence[Opinion]) -> dict[str, Judgement]:
    """Each coder's value, the lead's as it was before it could be compared with another's."""
    named = [each for each in given if each.field_id == field.id and each.coder and each.route != opinions.CONSENSUS]
    found = ((each.coder, positions.judgement_of(field, each)) for each in positions.latest(named, field))
    values = {coder: judgement for coder, judgement in found if judgement}
    if not named or any(each.in_tags for each in named):
        return values  # the lead has had that coder's labels in view
    agreed = positions.consensus(given, field)
    end = agreed.verdicts_before if agreed else len(history)
    for moment in (min(named[0].verdicts_before, end), end):
        standing = [each for each in judgements.standing(history[:moment]).values() if each.field_id == field.id]
        lead = judgements.judge(field, standing, for_learning=True)
        if lead.settled:
            same_person = {fold(each.coder) for each in standing} & set(map(fold, values))
            return values if same_person else values | {LEAD: lead}
    return values


def _figures(field: Field, coded: Sequence[dict[str, Judgement]]) -> list[FieldAgreement]:
    def figures(name: str, kind: Kind, units: list[Unit]) -> FieldAgreement:
        return FieldAgreement(field=name, kind=kind, **vars(agreement(units)))

    def used(column: Field, judgement: Judgement) -> Chosen:
        return frozenset({name for row in judgement.rows for name in positions.cell(row, column)} or {NONE_APPLIES})

    found = [
        figures(field.name, field.kind, [{who: positions.chosen(field, unit[who]) for who in unit} for unit in coded])
    ]
    for column in field.fields:
        if column.closed:
            units: list[Unit] = [{who: used(column, unit[who]) for who in unit} for unit in coded]
            found.append(figures(f"{field.name}/{column.name}", "multi", units))
    return found


def _position(coder: str, judgement: Judgement) -> Position:
    return Position(
        coder=coder,
        labels=sorted(judgement.yes),
        rejected=[] if judgement.settled else sorted(judgement.no),
        rows=list(judgement.rows),
        none_applies=judgement.settled and not (judgement.yes or judgement.rows),
        whole=judgement.settled,
    )
