"""What the methods text says of screening. Every statement in it comes from the log."""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from tagwright.domain.review import Review
from tagwright.screening import duplicates
from tagwright.screening.advice import Advice, Screened, p_text
from tagwright.screening.flow import Flow, flow_of
from tagwright.screening.setting_up import CRITERIA_CHANGED
from tagwright.store import changes, standings
from tagwright.store.database import Database
from tagwright.wording import counted, listed
from tagwright_core.screening.stopping import CONFIDENCE, RECALL


class ScreeningFacts(BaseModel):
    criteria: str
    criteria_changes: int  # after the first decision
    flow: Flow
    likely_duplicates: int  # on which nobody has ruled
    out_of_order: int  # included or excluded without having come up in the ranking
    included_in_bulk: int
    models_seen: dict[str, int]
    advice: Advice


def screening_facts(db: Database, review: Review) -> ScreeningFacts:
    duplicates.find(db, review)
    with db.reading():
        screened, first = Screened(db, review.id), standings.first_verdict(db, review.id)
        decided = [each for each in standings.decided(db, review.id) if each.state in ("included", "excluded")]
        made = [each for each in changes.of_review(db, review.id) if CRITERIA_CHANGED in each.summary]
        return ScreeningFacts(
            criteria=review.scheme.description,
            criteria_changes=sum(first is not None and each.last_verdict >= first for each in made),
            flow=flow_of(db, review),
            likely_duplicates=screened.duplicates[0],
            out_of_order=sum(not each.drawn for each in decided),
            included_in_bulk=sum(each.in_bulk for each in decided),
            models_seen=standings.models_seen(db, review.id),
            advice=screened.advice,
        )


def screening_text(facts: ScreeningFacts, software: str) -> list[list[str]]:
    """Its paragraphs, as sentences."""
    return [[*_records(facts), *_screening(facts, software)], [*_stopping(facts), *_full_texts(facts.flow)]]


def with_counts(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{name}, {count:,}" for name, count in counts.items())


def _records(facts: ScreeningFacts) -> Iterator[str]:
    flow = facts.flow
    sources = (
        flow.databases | flow.registers | ({"removed before import": flow.unattributed} if flow.unattributed else {})
    )
    yield f"The searches gave {counted(flow.identified, 'record')}{f' ({with_counts(sources)})' if sources else ''}."
    removed = {
        counted(flow.duplicates, "duplicate"): flow.duplicates,
        f"{counted(flow.automation, 'record')} marked as ineligible by automation tools": flow.automation,
        f"{counted(flow.removed, 'record')} for other reasons": flow.removed,
    }
    if parts := [text for text, count in removed.items() if count]:
        yield f"Before screening we removed {listed(parts)}."
    if facts.likely_duplicates:
        yield f"{counted(facts.likely_duplicates, 'likely duplicate')} had not been checked, and stayed in."


def _screening(facts: ScreeningFacts, software: str) -> Iterator[str]:
    flow = facts.flow
    yield (
        f"We screened titles and abstracts in {software}, which ranked the records by their likelihood of inclusion, "
        "from the criteria at first and then from our decisions."
    )
    if changed := facts.criteria_changes:
        yield f"The criteria were edited {'once' if changed == 1 else f'{changed} times'} after screening had begun."
    undecided = f"; {flow.undecided:,} awaited a decision" if flow.undecided else ""
    yield (
        f"People screened {counted(flow.screened, 'record')}, excluding {flow.excluded:,} and keeping {flow.sought:,} "
        f"for their full text{undecided}."
    )
    if facts.included_in_bulk:
        yield f"Of those kept, {facts.included_in_bulk:,} were included in bulk without being read."
    if facts.out_of_order:
        yield f"{counted(facts.out_of_order, 'decision')} had been imported or made out of the ranked order."
    for model, count in facts.models_seen.items():
        yield f"For {counted(count, 'record')}, the view of a language model ({model}) was shown; it excluded none."


def _stopping(facts: ScreeningFacts) -> Iterator[str]:
    flow, advice = facts.flow, facts.advice
    if not flow.not_screened:
        yield "No record was left unscreened."
        return
    test = "a hypergeometric test (Callaghan and Müller-Hansen, 2020)"
    hypothesis = f"the hypothesis that recall was below {RECALL:.0%}"
    if advice.stop:
        yield f"We stopped after {test} had rejected {hypothesis}, at {CONFIDENCE:.0%} confidence ({p_text(advice.p)})."
        if facts.out_of_order:
            yield "The test left out exclusions made out of the ranked order."
    else:
        yield f"Screening is not finished: {test} does not yet support stopping, so nothing is claimed of recall."
    in_bulk = f" ({flow.in_bulk:,} of them dismissed in bulk)" if flow.in_bulk else ""
    yield f"Not screened, and not counted as excluded: {counted(flow.not_screened, 'record')}{in_bulk}."


def _full_texts(flow: Flow) -> Iterator[str]:
    if flow.sought > flow.awaiting:
        reasons = f" ({with_counts(flow.reports_excluded)})" if flow.reports_excluded else ""
        parts = [f"{flow.not_retrieved:,} could not be retrieved"] * bool(flow.not_retrieved)
        parts += [f"{flow.awaiting:,} awaited assessment"] * bool(flow.awaiting)
        yield f"Of the {counted(flow.sought, 'report')} sought, {listed([*parts, f'we assessed {flow.assessed:,}'])}."
        yield f"We excluded {sum(flow.reports_excluded.values()):,} on their full text{reasons}."
    if (boxes := flow.boxes).other_identified:
        yield (
            f"Other methods gave {counted(boxes.other_identified, 'record')}; we assessed "
            f"{counted(boxes.other_assessed, 'report')} from those and excluded {boxes.other_excluded:,}."
        )
    if flow.reports:
        studies = (
            "" if boxes.studies is None else f" of {boxes.studies:,} {'study' if boxes.studies == 1 else 'studies'}"
        )
        yield f"The review includes {counted(flow.reports, 'report')}{studies}."
