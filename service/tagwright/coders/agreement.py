"""A review's agreement between coders, and the conflicts that wait for a consensus."""

from collections.abc import Callable, Sequence
from functools import partial

from pydantic import BaseModel

from tagwright.domain.field_state import field_state
from tagwright.domain.opinions import LEAD, UNNAMED, first_consensus, independent_values, latest_opinions
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.seen import seen_field
from tagwright.domain.vocabulary import Vocabulary
from tagwright.store import states, synonyms
from tagwright.store.database import Database
from tagwright_core.agreement import Chosen, PairAgreement, Unit, agreement
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.kinds import cell_texts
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
    seen: str  # to send with the consensus


class ReviewAgreement(BaseModel):
    coders: list[str]
    papers: int  # on which some field has two coders
    fields: list[FieldAgreement]
    conflicts: list[Disagreement]
    resolved: int  # fields of papers with a recorded consensus


def review_agreement(db: Database, review: Review) -> ReviewAgreement:
    """Covers the papers that are in the review now."""
    coded: dict[str, list[dict[str, Judgement]]] = {field.id: [] for field in review.scheme.fields}
    spellings: dict[str, str] = {}
    conflicts: list[Disagreement] = []
    compared: set[int] = set()
    resolved = 0
    for state in states.with_several_coders(db, review):
        paper = state.paper
        for field in (field for field in review.scheme.fields if state.applies(field) is not False):
            if len(values := independent_values(field, state.history, state.opinions)) > 1:
                coded[field.id].append({spellings.setdefault(fold(name), name): values[name] for name in values})
                compared.add(paper.id)
            resolved += first_consensus(state.opinions, field) is not None
            if field_state(state, field).disputed:
                held = [_position(coder, judgement) for coder, judgement in present_values(state, field).items()]
                where = {"paper_id": paper.id, "key": paper.key, "title": paper.title, "seen": seen_field(state, field)}
                conflicts.append(Disagreement(**where, field=field.name, kind=field.kind, positions=held))
    vocabulary = synonyms.vocabulary(db, review)
    figures = (each for field in review.scheme.fields for each in _figures(vocabulary, field, coded[field.id]))
    return ReviewAgreement(
        coders=sorted(spellings.values()),
        papers=len(compared),
        fields=[each for each in figures if each.papers],
        conflicts=conflicts,
        resolved=resolved,
    )


def present_values(paper: PaperState, field: Field) -> dict[str, Judgement]:
    """Each coder's value now. Tags go by the name of the coder whose sheet filled them, until they are changed."""
    state = field_state(paper, field)
    held = {coder or UNNAMED: value for coder, value in state.others.items()}
    if state.judgement == Judgement():
        return held
    speakers = {(verdict.coder, verdict.route) for verdict in paper.verdicts_on(field)}
    given = latest_opinions(paper.opinions, field).values()
    name = next((each.coder for each in given if speakers == {(each.coder, each.route)}), "")
    return {name if name and name not in held else LEAD: state.judgement} | held


def _figures(vocabulary: Vocabulary, field: Field, coded: Sequence[dict[str, Judgement]]) -> list[FieldAgreement]:
    """The field's agreement, then that on the values in each of its columns of labels or numbers."""

    def figures(name: str, kind: Kind, members: Callable[[Judgement], Chosen]) -> FieldAgreement:
        units: list[Unit] = [{who: members(unit[who]) or frozenset({NONE_APPLIES}) for who in unit} for unit in coded]
        return FieldAgreement(field=name, kind=kind, **vars(agreement(units)))

    def used(column: Field, judgement: Judgement) -> Chosen:
        return frozenset(fold(name) for row in judgement.rows for name in cell_texts(row.get(column.name)))

    columns = [each for each in field.fields if not each.type.is_free_text(each)]
    return [
        figures(field.name, field.kind, partial(vocabulary.members, field)),
        *(figures(f"{field.name}/{each.name}", "multi", partial(used, each)) for each in columns),
    ]


def _position(coder: str, judgement: Judgement) -> Position:
    return Position(
        coder=coder,
        labels=sorted(judgement.yes),
        rejected=[] if judgement.settled else sorted(judgement.no),
        rows=list(judgement.rows),
        none_applies=judgement.settled and not (judgement.yes or judgement.rows),
        whole=judgement.settled,
    )
