"""A paper's state while it is being changed: new verdicts and opinions, and the tags that are to follow."""

from dataclasses import replace

from tagwright.domain.opinions import Opinion
from tagwright.domain.paper import Form, PendingTag, TagWrite
from tagwright.domain.paper_state import PaperState
from tagwright.domain.quotes import OwnQuote
from tagwright.domain.tag_plan import plan_tags
from tagwright.domain.verdicts import ADOPTION, AUDIT, RECOVERY, Decision, Origin, Verdict
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row
from tagwright_core.paper import Evidence
from tagwright_core.scheme import NONE_APPLIES, Field

_BY_TAG = ("tag", ADOPTION, RECOVERY)


class Ledger(PaperState):
    """A paper's state that can be changed. `store.states.editing` makes one, and saves what was added to it."""

    def __init__(self, state: PaperState, now: float) -> None:
        vars(self).update(vars(state))
        self.now = now
        self.origin = Origin()
        self._audited_fields = {verdict.field_id for verdict in self.latest.values() if verdict.audited}
        self.recorded: list[Verdict] = []
        self.recorded_opinions: list[Opinion] = []

    def record(self, value: Value, name: str, decision: Decision, row: Row | None = None) -> None:
        """Adds a verdict from `origin`, with the evidence that is in view for it."""
        origin, evidence = self.origin, None
        if decision == "yes" and origin.route in _BY_TAG and self._came_unchecked(value):
            origin = replace(origin, route=AUDIT, unchecked=True)
        if decision in ("yes", "no") and row is None:
            evidence = self.evidence_in_view(self.fields[value.field_id]).get(value)
        if evidence and (not origin.in_view or origin.route in (ADOPTION, RECOVERY)):
            # Nobody was shown the quotes, so only the model's confidence at the time is kept.
            evidence = replace(evidence, evidence=(), reasoning="")
        self.tags.check_removed = False
        self.append(
            Verdict(
                *value,
                label=name,
                decision="none" if decision == "yes" and value.label_id == NONE_APPLIES else decision,
                route=origin.route,
                coder=origin.coder,
                unchecked=origin.unchecked,
                suggested=origin.in_view and value in self.tags.written,
                row=row,
                coding_id=self.paper.coding_id if origin.in_view and not self.paper.withheld else None,
                scheme_version=self.review.scheme.version,
                at=self.now,
                evidence_json=evidence.to_json() if evidence else None,
            )
        )

    def _came_unchecked(self, value: Value) -> bool:
        """Whether its field bears the mark of an audit that this store lacks, as after a restore."""
        marked = self.convention.unchecked_tag(self.fields[value.field_id]) in self.tags.seen
        return marked and value.field_id not in self._audited_fields

    def append(self, verdict: Verdict) -> None:
        """Adds a verdict as it is: one that is put back, or that comes from a duplicate."""
        self.recorded.append(verdict)
        self.history.append(verdict)
        self.latest[verdict.value] = verdict

    def record_opinion(self, field: Field, labels: dict[str, str], rows: list[Row], in_tags: bool) -> None:
        origin, before, version = self.origin, len(self.history), self.review.scheme.version
        self.append_opinion(
            Opinion(field.id, origin.coder, origin.route, labels, rows, in_tags, before, version, self.now)
        )

    def append_opinion(self, opinion: Opinion) -> None:
        self.recorded_opinions.append(opinion)
        self.opinions.append(opinion)

    def rule_on_quote(self, value: Value, label: str, evidence: Evidence, rejected: bool | None) -> None:
        """Attaches a passage or rejects it; with None, takes either back."""
        quotes = self.paper.quotes = [each for each in self.paper.quotes if not each.is_about(value, evidence.quote)]
        if rejected is not None:
            quotes.insert(
                0, OwnQuote(value=value, label=label, evidence=evidence, rejected=rejected, coder=self.origin.coder)
            )

    def set_tag(self, value: Value, name: str, form: Form, proposed: bool = False) -> None:
        """Has the label's tag take this form at the next write, if its field has tags."""
        field = self.fields.get(value.field_id)
        if field and not field.type.has_tags:
            return
        self.cancel_pending(value)
        self.tags.pending.append(PendingTag(value=value, name=name, form=form, proposed=proposed))

    def cancel_pending(self, value: Value) -> None:
        self.tags.pending = [pending for pending in self.tags.pending if pending.value != value]

    def mark_sent(self, write: TagWrite) -> None:
        """Notes that the write's suggestions may be on the paper from now on."""
        tags = (self.convention.label(spelling) for spelling in write.add)
        self.tags.written |= {tag.value for tag in tags if tag and tag.suggested}

    def mark_written(self, write: TagWrite) -> None:
        """Notes that the write went through, so that its changes are not taken for a person's edits."""
        self.tags.seen = (self.tags.seen - write.remove) | write.add
        self.tags.changed_at |= dict.fromkeys(write.changes_suggestions, self.now)
        self.drop_fulfilled()

    def apply_plan(self) -> TagWrite:
        """Carries out the next write in memory only."""
        write = plan_tags(self)
        self.mark_sent(write)
        self.mark_written(write)
        return write

    def drop_fulfilled(self) -> None:
        self.tags.pending = [pending for pending in self.tags.pending if any(self.difference(pending))]
