"""Bringing what people decided on a duplicate over to the paper that it was merged into."""

from dataclasses import replace

from tagwright.domain import decisions
from tagwright.domain.field_state import field_state
from tagwright.domain.ledger import Ledger
from tagwright.domain.opinions import Opinion
from tagwright.domain.paper_state import PaperState
from tagwright.domain.verdicts import IMPORT, Verdict, label_name
from tagwright_core.scheme import Field


def merge_decisions(ledger: Ledger, duplicate: PaperState, tags: frozenset[str]) -> None:
    """Copies the duplicate's verdicts and opinions, with their coders, dates and evidence.

    `tags` are those on the merged paper. Where both copies were decided, the labels of both count, and the kept
    paper's verdicts win over the duplicate's rejections.
    """
    decided = {verdict.field_id for verdict in ledger.latest.values()}
    rival_rows = [_rival_rows(ledger, duplicate, field) for field in ledger.fields.values() if field.id in decided]
    wanted = [each.field_id not in decided or _adds_to(ledger, duplicate, each) for each in duplicate.history]
    ledger.paper.quotes += [each for each in duplicate.paper.quotes if each not in ledger.paper.quotes]
    start = len(ledger.history)
    copied = [verdict for verdict, is_wanted in zip(duplicate.history, wanted, strict=True) if is_wanted]
    for verdict in copied:
        ledger.append(verdict)
    for opinion in duplicate.opinions:
        in_tags = opinion.in_tags and not any(each and each.field_id == opinion.field_id for each in rival_rows)
        before = start + sum(wanted[: opinion.verdicts_before])
        ledger.append_opinion(replace(opinion, in_tags=in_tags, verdicts_before=before))
    for rival in filter(None, rival_rows):
        if not any(each.field_id == rival.field_id and each.in_tags for each in duplicate.opinions):
            ledger.append_opinion(rival)
    # A label that was on the duplicate and is not on the merged paper has been deleted since.
    deleted = {
        tag.value for each in duplicate.tags.seen - tags if (tag := ledger.convention.label(each)) and not tag.suggested
    }
    for verdict in copied:
        field = ledger.fields.get(verdict.field_id)
        if field is None or not field.type.has_tags or ledger.latest[verdict.value] is not verdict:
            continue
        name = label_name(field, verdict) or verdict.label
        if verdict.affirms and verdict.value in deleted:
            ledger.record(verdict.value, name, "withdrawn")
        elif verdict.affirms:
            decisions.show_as_label(ledger, field, verdict.value, name)
        elif verdict.decision == "no":
            ledger.set_tag(verdict.value, name, "retired")
    decisions.retire_needless_suggestions(ledger)


def _adds_to(ledger: Ledger, duplicate: PaperState, verdict: Verdict) -> bool:
    """Whether a verdict on a field that both copies have decided is copied."""
    field = ledger.fields.get(verdict.field_id)
    if field is None or duplicate.latest[verdict.value] is not verdict or not verdict.in_force:
        return False
    if not any(each.affirms for each in ledger.verdicts_on(field)) and verdict.decision != "no":
        return True
    if field.type.has_rows or verdict.decision == "confirmed":
        return False
    if verdict.affirms:
        own = ledger.latest.get(verdict.value)
        return not (own and own.affirms) or (verdict.outdated, verdict.unchecked) < (own.outdated, own.unchecked)
    return ledger.decision(verdict.value) in (None, "withdrawn")


def _rival_rows(ledger: Ledger, duplicate: PaperState, field: Field) -> Opinion | None:
    """The duplicate's rows as an opinion, where the kept paper has its own. Adding both sets up would double them."""
    if not field.type.has_rows or not any(each.affirms for each in ledger.verdicts_on(field)):
        return None
    given = [each for each in duplicate.verdicts_on(field) if each.affirms]
    if not field_state(duplicate, field).settled:
        return None
    rows, last = [each.row for each in given if each.row], given[-1]
    return Opinion(field.id, last.coder, IMPORT, {}, rows, False, len(ledger.history), last.scheme_version, last.at)
