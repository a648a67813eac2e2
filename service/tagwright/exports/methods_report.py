"""The methods text for a paper about the review. Every statement in it comes from the log."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from importlib.metadata import version

from pydantic import BaseModel

from tagwright.coders.accuracy import Accuracy, Scoring, Setting
from tagwright.coders.agreement import FieldAgreement, ReviewAgreement, review_agreement
from tagwright.domain.ledger import Ledger
from tagwright.domain.positions import LEAD
from tagwright.store import blind, changes, opinions, papers, verdicts
from tagwright.store.reviews import Review
from tagwright.wording import counted
from tagwright.workspace import Workspace

_MOST_MODELS = 3
_FEWEST_TO_RESAMPLE = 10


class ModelUse(BaseModel):
    model: str
    papers: int
    first: date
    last: date


class SchemeChange(BaseModel):
    on: date
    steps: list[str]
    reopened: bool


class Facts(BaseModel):
    """About the papers that are in the review now. A value is one field of one paper."""

    review: str
    software: str
    scheme: str
    scheme_version: str
    fields: int
    scheme_changes: list[SchemeChange]
    papers: int
    coded: int  # by a model
    abstract_only: int
    models: list[ModelUse]
    decided_from: date | None
    decided_until: date | None
    papers_decided: int  # with every value settled by a person
    values_decided: int
    values_in_bulk: int  # accepted without checking
    values_disputed: int
    blind_sample: int
    blind_coded: int
    accuracy: dict[Setting, Accuracy]
    agreement: ReviewAgreement


def gather(workspace: Workspace, review: Review) -> Facts:
    db = workspace.db
    histories, others = verdicts.of_review(db, review.id), opinions.of_review(db, review.id)
    sample = blind.sample(db, review.id)
    present = [paper for paper in papers.of_review(db, review.id) if paper.present]
    scoring, fields = Scoring(workspace, review), review.scheme.fields
    tally: Counter[str] = Counter()
    times: list[float] = []
    for paper in present:
        history, given = histories.get(paper.id, []), others.get(paper.id, [])
        tally["blind_sample"] += paper.id in sample
        if not history and not given:
            continue
        ledger = Ledger(review, paper, history, workspace.now(), opinions=given)
        states = [_state(ledger, field.id) for field in fields]
        tally.update(states)
        tally["papers_decided"] += set(states) == {"decided"}
        times += [verdict.at for verdict in history] + [opinion.at for opinion in given]
        if paper.id in sample:
            tally["blind_coded"] += sample[paper.id] is not None
            scoring.add_blind(ledger, history[: sample[paper.id]])
        else:
            scoring.add(ledger, history)
    abstract_only = db.execute(
        """SELECT count(*) FROM papers JOIN codings ON codings.id = coding_id
           WHERE review_id = ? AND present AND json_extract(reading, '$.source') = 'abstract'""",
        review.id,
    ).fetchone()[0]
    return Facts(
        review=review.name,
        software=f"Tagwright {version('tagwright')}",
        scheme=review.scheme.name,
        scheme_version=review.scheme.version,
        fields=len(fields),
        scheme_changes=[
            SchemeChange(on=_day(each.at), steps=each.summary, reopened=any(f.reopened for f in each.fields.values()))
            for each in changes.of_review(db, review.id)
        ],
        papers=len(present),
        coded=sum(paper.coding_id is not None for paper in present),
        abstract_only=abstract_only,
        models=_models(workspace, review),
        decided_from=_day(min(times)) if times else None,
        decided_until=_day(max(times)) if times else None,
        papers_decided=tally["papers_decided"],
        values_decided=tally["decided"],
        values_in_bulk=tally["bulk"],
        values_disputed=tally["disputed"],
        blind_sample=tally["blind_sample"],
        blind_coded=tally["blind_coded"],
        accuracy=scoring.results(),
        agreement=review_agreement(workspace, review),
    )


def methods_text(facts: Facts) -> str:
    parts = (_tool(facts), _checking(facts), _coders(facts.agreement), _accuracy(facts))
    return "\n\n".join(" ".join(sentences) for sentences in parts)


def _state(ledger: Ledger, field_id: str) -> str:
    field = ledger.fields[field_id]
    if ledger.disputed(field):
        return "disputed"
    if ledger.judgement(field, for_learning=True).settled:
        return "decided"
    return "bulk" if ledger.settled(field) else "open"


def _models(workspace: Workspace, review: Review) -> list[ModelUse]:
    rows = workspace.db.execute(
        """SELECT model, count(DISTINCT paper_id), min(created_at), max(created_at)
           FROM codings JOIN papers ON papers.id = paper_id WHERE review_id = ? AND present
           GROUP BY model ORDER BY min(codings.id)""",
        review.id,
    )
    return [
        ModelUse(model=model, papers=count, first=_day(first), last=_day(last)) for model, count, first, last in rows
    ]


def _tool(facts: Facts) -> Iterable[str]:
    yield (
        f"We coded {counted(facts.papers, 'paper')} under a scheme of {counted(facts.fields, 'field')} "
        f"(“{facts.scheme}”, version {facts.scheme_version}), using {facts.software}."
    )
    if made := facts.scheme_changes:
        reopening = sum(change.reopened for change in made)
        again = f"; {reopening} of these changes reopened a field for checking" if reopening else ""
        yield f"The scheme was changed {counted(len(made), 'time')}, {_span(made[0].on, made[-1].on)}{again}."
    if not (models := facts.models):
        yield "No model has coded any of them."
        return
    when = _span(min(each.first for each in models), max(each.last for each in models))
    names = _listed([each.model for each in models])
    if len(models) > _MOST_MODELS:
        names = f"{len(models)} successive versions, from {models[0].model} to {models[-1].model}"
    yield f"A model proposed labels for {counted(facts.coded, 'paper')} {when}: {names}."
    if facts.abstract_only:
        yield f"For {facts.abstract_only} of them it read only the title and abstract."


def _checking(facts: Facts) -> Iterable[str]:
    values = facts.papers * facts.fields
    if facts.decided_from is None or facts.decided_until is None:
        yield "No person has checked any value yet."
        return
    yield (
        f"Of the {values} values (one for each field of each paper), a person decided {facts.values_decided} "
        f"({_share(facts.values_decided, values)}), and on {counted(facts.papers_decided, 'paper')} "
        f"({_share(facts.papers_decided, facts.papers)}) all of them; "
        f"the decisions were recorded {_span(facts.decided_from, facts.decided_until)}."
    )
    rest = {
        "accepted in bulk without checking": facts.values_in_bulk,
        "in dispute between coders": facts.values_disputed,
        "not settled by a person": values - facts.values_decided - facts.values_in_bulk - facts.values_disputed,
    }
    if parts := [f"{count} {'is' if count == 1 else 'are'} {what}" for what, count in rest.items() if count]:
        yield f"Of the rest, {_listed(parts)}."


def _coders(found: ReviewAgreement) -> Iterable[str]:
    if not found.fields:
        yield "No paper has values from two coders, so agreement between coders was not measured."
        return
    yield (
        f"{counted(found.papers, 'paper')} had values from more than one coder ({len(found.coders)} coders in all"
        f"{', counting everyone who worked in the library as one' if LEAD in found.coders else ''})."
    )
    yield f"Agreement before any consensus was as follows. {'; '.join(map(_agreement, found.fields))}."
    if len(found.coders) > 2:
        yield "Exact agreement and kappa are means over pairs of coders."
    if any(each.kind != "single" for each in found.fields):
        yield "For fields with several labels, kappa compares whole sets and alpha uses the Jaccard distance."
    if found.resolved or found.conflicts:
        left = f"{counted(len(found.conflicts), 'disagreement')} still open" if found.conflicts else "none left open"
        yield f"A consensus was recorded on {counted(found.resolved, 'value')}, with {left}."


def _agreement(each: FieldAgreement) -> str:
    figures = {"Cohen's kappa": each.kappa, "Krippendorff's alpha": each.alpha}
    stated = ", ".join(f"{name} {'undefined' if value is None else f'{value:.2f}'}" for name, value in figures.items())
    return f"“{each.field}” ({counted(each.papers, 'paper')}): {each.exact_match:.0%} exact, {stated}"


def _accuracy(facts: Facts) -> Iterable[str]:
    if facts.blind_sample:
        yield (
            f"A random sample of {counted(facts.blind_sample, 'paper')} had its suggestions withheld until a person "
            f"had coded it; {facts.blind_coded} of these had been coded in full."
        )
    settings: dict[Setting, str] = {
        "blind": "On {} coded blind",
        "earlier": "On {} held out from learning, whose values were imported or given before any suggestion",
        "in_view": "On {} checked with the suggestions in view, which is likely to favour the model",
    }
    for setting, opening in settings.items():
        if found := facts.accuracy.get(setting):
            yield f"{opening.format(counted(found.papers, 'paper'))}, {_scores(found)}."
    if "blind" not in facts.accuracy:
        yield "No paper has been scored blind, so there is no unbiased estimate of the model's accuracy."
    if facts.accuracy:
        yield "Intervals are Wilson's for each field, and come from resampling the papers for F1."


def _scores(found: Accuracy) -> str:
    fields = [
        f"“{each.field}” in {each.exact} of {each.papers} ({each.exact_match.value:.0%}, "
        f"95% CI {each.exact_match.low:.0%} to {each.exact_match.high:.0%})"
        for each in found.fields
    ]
    f1 = found.micro_f1
    # Resampling a few papers, or papers that all score the same, gives an interval that is too narrow.
    has_interval = found.papers >= _FEWEST_TO_RESAMPLE and f1.low < f1.high
    interval = f"95% CI {f1.low:.2f} to {f1.high:.2f}" if has_interval else "too little data for an interval"
    return (
        f"the model's best answer equalled the person's for {_listed(fields)}; "
        f"micro-averaged F1 over all fields was {f1.value:.2f} ({interval})"
    )


def _share(part: int, whole: int) -> str:
    """Never rounded to all or nothing."""
    percent = round(100 * part / whole)
    return "over 99%" if percent == 100 and part < whole else "under 1%" if part and not percent else f"{percent}%"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _day(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp).date()


def _span(first: date, last: date) -> str:
    return f"on {first}" if first == last else f"between {first} and {last}"
