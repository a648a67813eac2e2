"""All that is known about one paper, to be read. `field_state` says what it comes to, and a Ledger changes it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from tagwright.domain.codings import CodingRecord, likeliest_labels
from tagwright.domain.opinions import Opinion
from tagwright.domain.paper import PaperRecord, PendingTag
from tagwright.domain.quotes import OwnQuote, with_own
from tagwright.domain.review import Review
from tagwright.domain.verdicts import (
    EXCLUSION,
    UNKNOWN,
    WHOLE_FIELD,
    Decision,
    LabelEvidence,
    Verdict,
    judge,
    label_name,
    latest_verdicts,
)
from tagwright.domain.vocabulary import Vocabulary
from tagwright_connector.tags import LabelTag, Value, value_of
from tagwright_core.engines.base import FieldResult, Judgement, LabelScore
from tagwright_core.names import fold, nearest
from tagwright_core.scheme import NONE_APPLIES, Field

_NO_RESULT = FieldResult()


class PaperState:
    def __init__(
        self,
        review: Review,
        paper: PaperRecord,
        history: Sequence[Verdict],
        opinions: Sequence[Opinion],
        vocabulary: Vocabulary,
        load_coding: Callable[[int], CodingRecord],
    ) -> None:
        self.review = review
        self.convention = review.convention
        self.fields = {field.id: field for field in review.scheme.fields}
        self.paper = paper
        self.tags = paper.tags
        self.history = list(history)
        self.latest = latest_verdicts(history)
        self.opinions = list(opinions)
        self.vocabulary = vocabulary
        self._load_coding = load_coding
        self._codings: dict[int, CodingRecord] = {}
        self._parsed: tuple[frozenset[str] | None, dict[str, dict[str, LabelTag]]] = None, {}

    # What people have decided.

    @property
    def begun(self) -> bool:
        return bool(self.latest or self.paper.quotes) or self.tags.touched_at is not None or self.tags.inherited_check

    @property
    def exclusion(self) -> str:
        """Why a person has taken the paper out of the review; empty if it is in."""
        return self.latest[EXCLUSION].label if self.decision(EXCLUSION) == "confirmed" else ""

    def decision(self, value: Value) -> Decision | None:
        return self.latest[value].decision if value in self.latest else None

    def affirmed(self, value: Value) -> bool:
        return value in self.latest and self.latest[value].affirms

    def verdicts_on(self, field: Field) -> list[Verdict]:
        """The field's verdicts that have not been taken back."""
        field_id = field.id
        return [verdict for verdict in self.latest.values() if verdict.field_id == field_id and verdict.in_force]

    def confirmed(self, field: Field) -> bool:
        verdict = self.latest.get(Value(field.id, WHOLE_FIELD))
        return verdict is not None and verdict.decision == "confirmed" and not verdict.outdated

    def judgement(self, field: Field) -> Judgement:
        """What the lead's verdicts say, those made in bulk included."""
        verdicts = self.verdicts_on(field)
        return judge(field, verdicts, bool(self.doubts(field))) if verdicts else UNKNOWN

    def has_whole_value(self, field: Field) -> bool:
        """Whether the field needs no more suggestions: it is settled, or was accepted in bulk."""
        return self.judgement(field).settled

    def removed_labels(self, field: Field) -> dict[Value, str]:
        """People's labels that the scheme no longer has."""
        affirmed = (verdict for verdict in self.verdicts_on(field) if verdict.affirms and field.closed)
        return {each.value: each.label for each in affirmed if label_name(field, each) is None}

    def applies(self, field: Field, by_suggestions: bool = False) -> bool | None:
        """Whether people's labels meet the field's condition; None while that is unknown.

        With `by_suggestions`, the open suggestions count as labels.
        """
        if (condition := self.review.scheme.condition(field)) is None:
            return True
        other, wanted = condition
        if self.applies(other, by_suggestions) is False:
            return False
        own = set(self.labels(other).values())
        suggested = set(self.suggestions(other).values()) if by_suggestions else set()
        if (own | suggested) & wanted:
            return True
        return False if suggested or self.has_whole_value(other) else None

    def takes_suggestions(self, field: Field) -> bool:
        """Whether the field applies as far as anything on the paper shows, and the paper is not excluded."""
        return not self.exclusion and self.applies(field, by_suggestions=True) is True

    def quotes_on(self, field: Field, value: Value | None = None) -> list[OwnQuote]:
        """People's rulings on passages for the field, or those that bear on one of its labels."""
        own = [each for each in self.paper.quotes if each.value.field_id == field.id]
        if value is None:
            return own
        # A passage attached to the field as a whole is evidence for its value where it has just one.
        sole = [each.value for each in self.verdicts_on(field) if each.affirms] == [value]
        general = [each for each in own if each.value.label_id == WHOLE_FIELD and (sole or each.rejected)]
        return [each for each in own if each.value == value] + general

    def with_own_quotes(self, field: Field, value: Value, evidence: LabelEvidence | None) -> LabelEvidence | None:
        """The evidence with people's quotes first, and without those that they rejected."""
        if not (self.paper.quotes and (own := self.quotes_on(field, value))):
            return evidence
        evidence = evidence or LabelEvidence("", 0)
        quotes, count = with_own(evidence.evidence, own)
        return replace(evidence, evidence=quotes, own=count, derived=evidence.derived and not count)

    # What engines have answered. A withheld paper's codings are empty.

    def coding_with(self, coding_id: int) -> CodingRecord:
        if coding_id not in self._codings:
            self._codings[coding_id] = self._load_coding(coding_id)
        return self._codings[coding_id]

    @property
    def coding(self) -> CodingRecord | None:
        return None if self.paper.coding_id is None else self.coding_with(self.paper.coding_id)

    def result(self, field: Field) -> FieldResult:
        coding = self.coding
        return coding.coding.fields.get(field.name, _NO_RESULT) if coding else _NO_RESULT

    def model_evidence(self, field: Field, among: Container[Value] | None = None) -> dict[Value, LabelEvidence]:
        """What the present coding says for each label that it scores, or for those wanted."""
        result, model = self.result(field), self.coding.coding.model if self.coding else ""
        scores = [*result.scores, *([LabelScore(NONE_APPLIES, result.none_score)] if result.none_score else [])]
        return {
            value: LabelEvidence(**vars(each), model=model)
            for each in scores
            for value in [value_of(field, each.label)]
            if among is None or value in among
        }

    def evidence_in_view(self, field: Field) -> dict[Value, LabelEvidence]:
        """What is shown beside each label: the evidence that it was decided with, or else the present coding's."""
        decided = {
            each.value: each.evidence for each in self.verdicts_on(field) if each.coding_id and not each.outdated
        }
        return {value: each for value, each in (self.model_evidence(field) | decided).items() if each}

    # The tags, as they will be once what is pending has been written.

    def tags_of(self, field: Field) -> dict[str, LabelTag]:
        """The field's tags on the paper now, by their spelling there."""
        if self._parsed[0] is not self.tags.seen:
            self._parsed = self.tags.seen, {}
            for spelling in sorted(self.tags.seen):
                if tag := self.convention.label(spelling):
                    self._parsed[1].setdefault(tag.field.id, {})[spelling] = tag
        return self._parsed[1].get(field.id, {})

    def labels(self, field: Field) -> dict[Value, str]:
        """The labels in people's tags, or their value where the field has no tags."""
        if not field.type.has_tags:
            given = () if field.type.has_rows else self.verdicts_on(field)
            return {verdict.value: verdict.label for verdict in given if verdict.affirms}
        names = {
            tag.value: tag.name
            for spelling, tag in self.tags_of(field).items()
            if not tag.suggested and tag.known and not self.came_back(spelling, tag)
        }
        for pending in self._pending(field):
            if pending.form == "label" and LabelTag(field, pending.name, suggested=False).known:
                names[pending.value] = pending.name
            elif pending.form != "retired" and not pending.proposed:
                names.pop(pending.value, None)
        return names

    def suggestions(self, field: Field, in_view: bool = False) -> dict[Value, str]:
        """The open suggestions; with `in_view`, only those whose tag is on the paper already."""
        if not field.type.has_tags:
            return {} if in_view else self._suggested_value(field)
        tags = self.tags_of(field).values()
        names = {tag.value: tag.name for tag in tags if self.is_our_suggestion(tag)}
        for pending in self._pending(field):
            if pending.form != "suggestion":
                names.pop(pending.value, None)
            # A label whose ✅ was taken back is in view too, until the write that gives it its mark again.
            elif not in_view or (not pending.proposed and any(tag.value == pending.value for tag in tags)):
                names[pending.value] = pending.name
        labels = self.labels(field) if names else {}
        return {value: name for value, name in names.items() if value not in labels}

    def is_our_suggestion(self, tag: LabelTag) -> bool:
        return tag.suggested and tag.known and tag.value in self.tags.written

    def came_back(self, spelling: str, tag: LabelTag) -> bool:
        """Whether a label that a person took away is there under its old name: from a late device, or by habit."""
        taken_away = not tag.suggested and self.decision(tag.value) in ("no", "withdrawn")
        return taken_away and self.convention.is_former(spelling, tag)

    def adoptable(self) -> list[tuple[Field, Value, str]]:
        """Labels that are on the paper with no verdict behind them, because they were there before."""
        labels = ((field, *label) for field in self.fields.values() for label in self.labels(field).items())
        return [(field, value, name) for field, value, name in labels if not self.affirmed(value)]

    def difference(self, pending: PendingTag) -> tuple[set[str], set[str]]:
        """The tags to add, and those to remove, for a label to take its pending form."""
        if (field := self.fields.get(pending.value.field_id)) is None or not field.type.has_tags:
            # The field has no tags any more, and the name is that of the whole tag.
            return set(), {pending.name} & self.tags.seen if pending.form == "retired" else set()
        tags = {
            spelling: tag
            for spelling, tag in self.tags_of(field).items()
            if (tag.value == pending.value if tag.known else fold(tag.name) == fold(pending.name))
        }
        suggestions = {spelling for spelling, tag in tags.items() if tag.suggested}
        labels = tags.keys() - suggestions
        ours = suggestions if pending.value in self.tags.written else set()
        if pending.form == "label":
            return set() if labels else {self.convention.label_tag(field, pending.name)}, ours
        if pending.form == "suggestion":
            missing = set() if suggestions else {self.convention.label_tag(field, pending.name, suggested=True)}
            return missing, set() if pending.proposed else labels
        return set(), ours | (labels if pending.form == "absent" else set())

    # What is wrong.

    def doubts(self, field: Field) -> list[str]:
        """Messages about the field's tags that contradict each other or the scheme."""
        doubts = []
        for spelling, tag in self.tags_of(field).items():
            came_back = self.came_back(spelling, tag)
            if (came_back or not tag.known) and self._accounted_for(spelling, tag):
                continue
            if came_back:
                present = self.convention.label_tag(field, tag.name)
                doubts.append(
                    f"“{spelling}” is the old name of a label that you removed. Delete it, or write “{present}”."
                )
            elif tag.suggested and not self.is_our_suggestion(tag):
                doubts.append(
                    f"Tagwright did not write the tag “{spelling}”. Delete it, or remove the "
                    f"“{self.convention.marks.suggested}” to make it your label."
                )
            elif not tag.known:
                closest = nearest(tag.name, (label.name for label in field.labels))
                doubts.append(f"“{tag.name}” is not a label of “{field.name}”. Did you mean “{closest}”?")
        names = sorted(self.labels(field).values())
        if len(names) > 1 and any(field.type.excludes(names[0], other) for other in names[1:]):
            listed = " and ".join(f"“{name}”" for name in names)
            mend = "Delete what is wrong." if field.type.has_tags else "Choose one in the add-on or on the page."
            doubts.append(f"“{field.name}” cannot be {listed} at once. {mend}")
        return doubts

    def failures(self) -> list[str]:
        """Messages about reading, coding or writing that failed."""
        paper, found = self.paper, []
        if paper.coding_id is None and paper.job_error:
            found.append(f"This paper could not be coded, and will be tried again: {paper.job_error}")
        if paper.read_error:
            found.append(f"{paper.read_error} Only the title and abstract were read; replace or remove the file.")
        return found + [paper.write_problem] * bool(paper.write_problem)

    def problems(self) -> list[str]:
        return [doubt for field in self.fields.values() for doubt in self.doubts(field)] + self.failures()

    def _suggested_value(self, field: Field) -> dict[Value, str]:
        """The present coding's best number or text, if it was sure enough and nobody has ruled on it."""
        if not field.type.extracted or self.has_whole_value(field) or not self.takes_suggestions(field):
            return {}
        best = likeliest_labels(field, self.result(field))
        open_values = (value for value in best if value in self.tags.written)
        return {value: best[value] for value in open_values if self.decision(value) in (None, "withdrawn")}

    def _pending(self, field: Field) -> list[PendingTag]:
        pending = self.tags.pending
        return pending and [each for each in pending if each.value.field_id == field.id]

    def _accounted_for(self, spelling: str, tag: LabelTag) -> bool:
        """Whether the tag is about to be removed, or was left behind by a scheme change."""
        leaving = any(spelling in self.difference(pending)[1] for pending in self._pending(tag.field))
        return leaving or (not tag.suggested and fold(tag.name) in map(fold, self.removed_labels(tag.field).values()))
