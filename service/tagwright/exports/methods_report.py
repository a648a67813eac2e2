"""The methods text for a paper about the review. Every statement in it comes from the log."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from importlib.metadata import version

from pydantic import BaseModel

from tagwright.coders.accuracy import Accuracy, accuracy
from tagwright.coders.agreement import FieldAgreement, ReviewAgreement, review_agreement
from tagwright.domain.field_state import field_states
from tagwright.domain.opinions import LEAD
from tagwright.domain.review import Review
from tagwright.domain.scoring import Comparison, Setting, comparisons, reopened_since
from tagwright.exports.recipients import Recipient, recipients
from tagwright.reviews.auditing.certificates import Certificates, certificates, uncertified_text
from tagwright.screening.full_texts import by_reason, exclusions
from tagwright.screening.methods import ScreeningFacts, screening_facts, screening_text, with_counts
from tagwright.screening.setting_up import screening_of
from tagwright.store import changes, codings, listings, states, synonyms
from tagwright.store.database import Database
from tagwright.store.llm_log import LlmLog
from tagwright.wording import counted, listed
from tagwright_core.kinds import KINDS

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
    """The figures behind the text, on the review's present papers. A value is one field of one paper."""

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
    sent_to: list[Recipient]
    decided_from: date | None
    decided_until: date | None
    papers_checked: int  # as `status` counts them
    papers_decided: int  # checked, with an undisputed value in every field
    values_decided: int
    values_by_second_coder: int  # among those decided: the lead has not coded them yet
    values_in_bulk: int  # accepted without checking
    audits: Certificates
    values_disputed: int
    values_not_applicable: int
    blind_sample: int
    blind_coded: int
    blind_drawn_late: int  # had suggestions, which were withdrawn
    accuracy: dict[Setting, Accuracy]
    reopened: dict[str, int]  # by field, the papers left out of its accuracy because it was reopened
    agreement: ReviewAgreement
    excluded: dict[str, int]  # papers that people took out, by reason; no other figure counts them
    screening: ScreeningFacts | None  # of this review, or of the one that its papers came through
    codes: bool  # false for a screening review


def gather(db: Database, review: Review, log: LlmLog) -> Facts:
    present = [state for state in states.of_review(db, review) if state.paper.present]
    fields, totals = review.scheme.fields, listings.totals(db, review.id)
    tally: Counter[str] = Counter()
    reopened: Counter[str] = Counter()
    compared: dict[Setting, list[tuple[int, Comparison]]] = defaultdict(list)
    times: list[float] = []
    for state in (state for state in present if state.history or state.opinions):
        for own in field_states(state):
            tally[
                "disputed" if own.disputed else "decided" if own.learnt.settled else "bulk" if own.in_bulk else ""
            ] += 1
            tally["not applicable"] += not own.applicable
            tally["second coder"] += own.awaits_lead and not own.disputed
        reopened.update(field.name for field in fields if reopened_since(state, field))
        times += [verdict.at for verdict in state.history] + [opinion.at for opinion in state.opinions]
        for each in comparisons(state):
            compared[each.setting].append((state.paper.id, each))
    vocabulary, screened = synonyms.vocabulary(db, review), review.screening or review.source.screened_by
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
        coded=sum(state.paper.coding_id is not None for state in present),
        abstract_only=codings.count_abstract_only(db, review.id),
        models=[
            ModelUse(model=model, papers=count, first=_day(first), last=_day(last))
            for model, count, first, last in codings.models_used(db, review.id)
        ],
        sent_to=recipients(db, log, review),
        decided_from=_day(min(times)) if times else None,
        decided_until=_day(max(times)) if times else None,
        papers_checked=totals["checked"],
        papers_decided=totals["complete"],
        values_decided=tally["decided"],
        values_by_second_coder=tally["second coder"],
        values_in_bulk=tally["bulk"],
        audits=certificates(db, review),
        values_not_applicable=tally["not applicable"],
        values_disputed=tally["disputed"],
        blind_sample=sum(state.paper.blind for state in present),
        blind_drawn_late=sum(state.paper.blind and state.tags.had_suggestions for state in present),
        blind_coded=sum(state.paper.blind and not state.paper.withheld for state in present),
        accuracy={setting: accuracy(review.scheme, vocabulary, own) for setting, own in compared.items()},
        reopened=reopened,
        agreement=review_agreement(db, review),
        excluded=by_reason([each.reason for each in exclusions(db, review).papers]),
        screening=screening_facts(db, screening_of(db, review)) if screened else None,
        codes=not review.screening,
    )


def methods_text(facts: Facts) -> str:
    parts = ([*_tool(facts), *map(_sent, facts.sent_to)], _checking(facts), _coders(facts.agreement), _accuracy(facts))
    before = screening_text(facts.screening, facts.software) if facts.screening else []
    paragraphs = [*before, *(parts if facts.codes else [_coders(facts.agreement)])]
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs)


def _tool(facts: Facts) -> Iterable[str]:
    if facts.excluded and not facts.screening:
        papers = counted(sum(facts.excluded.values()), "paper")
        yield f"We excluded {papers} on the full text ({with_counts(facts.excluded)})."
    yield (
        f"We coded {counted(facts.papers, 'paper')} under a scheme of {counted(facts.fields, 'field')} "
        f"(“{facts.scheme}”, version {facts.scheme_version}), using {facts.software}."
    )
    if made := facts.scheme_changes:
        reopening = sum(change.reopened for change in made)
        which = "this" if len(made) == 1 else f"{reopening} of these changes"
        again = f"; {which} reopened a field for checking" if reopening else ""
        often = {1: "once", 2: "twice"}.get(len(made), f"{len(made)} times")
        yield f"The scheme was changed {often}, {_span(made[0].on, made[-1].on)}{again}."
    if not (models := facts.models):
        yield "No model has coded any of them."
        return
    when = _span(min(each.first for each in models), max(each.last for each in models))
    names = listed([each.model for each in models])
    if len(models) > _MOST_MODELS:
        names = f"{len(models)} successive versions, from {models[0].model} to {models[-1].model}"
    yield f"A model proposed labels for {counted(facts.coded, 'paper')} {when}: {names}."
    if facts.abstract_only:
        yield f"For {facts.abstract_only} of them it read only the title and abstract."


def _sent(to: Recipient) -> str:
    sent = f"sent to {to.model}, a language model {to.where}, {_span(to.first, to.last)}"
    if to.papers is None:
        return f"Checked papers and their labels were {sent}; it was asked for the reasoning used in fine-tuning."
    return f"The text of {counted(to.papers, 'paper')} was {sent}, with the scheme and any examples of checked papers."


def _checking(facts: Facts) -> Iterable[str]:
    values = facts.papers * facts.fields - facts.values_not_applicable
    ruled_out = f", less {facts.values_not_applicable} not applicable" if facts.values_not_applicable else ""
    if facts.decided_from is None or facts.decided_until is None:
        yield "No person has checked any value yet."
        return
    if checked := facts.papers_checked:
        yield (
            f"A person checked {counted(checked, 'paper')} ({_share(checked, facts.papers)}), "
            f"{facts.papers_decided} of them with every field decided."
        )
    else:
        yield "No paper has been checked as a whole."
    alone = f", {facts.values_by_second_coder} of them a second coder alone" if facts.values_by_second_coder else ""
    yield (
        f"Of the {values} values (one for each field of each paper{ruled_out}), a person decided "
        f"{facts.values_decided} ({_share(facts.values_decided, values)}){alone}; "
        f"the decisions were recorded {_span(facts.decided_from, facts.decided_until)}."
    )
    rest = {
        "accepted in bulk without checking": facts.values_in_bulk,
        "in dispute between coders": facts.values_disputed,
        "not settled by a person": values - facts.values_decided - facts.values_in_bulk - facts.values_disputed,
    }
    if parts := [f"{count} {'is' if count == 1 else 'are'} {what}" for what, count in rest.items() if count]:
        yield f"Of the rest, {listed(parts)}."
    yield from (each.text for each in facts.audits.certificates)
    if facts.audits.uncertified:
        yield uncertified_text(facts.audits.uncertified)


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
    if any(not KINDS[each.kind].one_value for each in found.fields):
        yield "For fields with several labels, kappa compares whole sets and alpha uses the Jaccard distance."
    kinds = [KINDS[each.kind] for each in found.fields]
    if any(kind.numeric for kind in kinds):
        yield "Numbers agree only if they are equal, and each distinct number is a category."
    if any(not (kind.closed or kind.has_rows or kind.numeric) for kind in kinds):
        yield "Free values agree only if they differ in nothing but spelling, or were confirmed as synonyms."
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
            f"had coded it; {facts.blind_coded} of these had been coded."
        )
    if facts.blind_drawn_late:
        yield (
            f"Of that sample, {counted(facts.blind_drawn_late, 'paper')} had been drawn after the first pass, from "
            "those that nobody had begun; their suggestions had been visible until they were withdrawn at the draw."
        )
    settings: dict[Setting, str] = {
        "blind": "On {} coded blind",
        "earlier": "On {} held out from learning, whose values were imported or given before any suggestion",
        "in_view": "On {} coded with the suggestions in view, which is likely to favour the model",
    }
    for setting, opening in settings.items():
        if found := facts.accuracy.get(setting):
            yield f"{opening.format(counted(found.papers, 'paper'))}, {_scores(found)}."
            if found.suggestions_shown:
                kept, shown = found.suggestions_kept, found.suggestions_shown
                yield f"People kept {kept} of the {counted(shown, 'suggestion')} shown there ({_share(kept, shown)})."
    for name, papers in facts.reopened.items():
        yield (
            f"Accuracy on “{name}” leaves out the values first given on {counted(papers, 'paper')}, because the field "
            "was reopened after they were decided."
        )
    if "blind" not in facts.accuracy:
        yield "No paper has been scored blind, so there is no unbiased estimate of the model's accuracy."
    if facts.accuracy:
        yield "Intervals are Wilson's for each field, and come from resampling the papers for F1."


def _scores(found: Accuracy) -> str:
    exact = [
        f"“{each.field}” in {each.exact} of {each.papers} ({each.exact_match.value:.0%}, "
        f"95% CI {each.exact_match.low:.0%} to {each.exact_match.high:.0%})"
        for each in found.fields
        if each.word_overlap is None
    ]
    free = [
        f"{each.word_overlap:.2f} for “{each.field}” ({counted(each.papers, 'paper')})"
        for each in found.fields
        if each.word_overlap is not None
    ]
    f1 = found.micro_f1
    # Resampling a few papers, or papers that all score the same, gives an interval that is too narrow.
    has_interval = found.papers >= _FEWEST_TO_RESAMPLE and f1.low < f1.high
    interval = f"95% CI {f1.low:.2f} to {f1.high:.2f}" if has_interval else "too little data for an interval"
    parts = []
    if exact:
        parts.append(f"the model's best answer equalled the person's for {listed(exact)}")
        parts.append(f"micro-averaged F1 over these fields was {f1.value:.2f} ({interval})")
    if free:
        parts.append(f"in free text, which can be right in other words, the mean F1 over words was {listed(free)}")
    return "; ".join(parts)


def _share(part: int, whole: int) -> str:
    """The share as a percentage, never rounded to all or nothing."""
    percent = round(100 * part / whole)
    return "over 99%" if percent == 100 and part < whole else "under 1%" if part and not percent else f"{percent}%"


def _day(timestamp: float) -> date:
    return datetime.fromtimestamp(timestamp).date()


def _span(first: date, last: date) -> str:
    return f"on {first}" if first == last else f"between {first} and {last}"
