"""One paper's tags and verdicts in memory. It does no input or output."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tagwright.domain import judgements, positions
from tagwright.store.journal import TagWrite
from tagwright.store.opinions import Opinion
from tagwright.store.papers import Form, Owed, PaperRecord
from tagwright.store.reviews import Review
from tagwright.store.verdicts import WHOLE_FIELD, Decision, Verdict
from tagwright_connector.tags import LabelTag, Status, Value
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.names import fold, nearest
from tagwright_core.scheme import NONE_APPLIES, Field


@dataclass(frozen=True)
class Origin:
    """Who is deciding, and how."""

    route: str = "tag"
    coder: str = ""
    unchecked: bool = False
    in_view: bool = True  # whether the paper's suggestions were, as they are not in a spreadsheet


class Ledger:
    def __init__(
        self,
        review: Review,
        paper: PaperRecord,
        verdicts: Iterable[Verdict],
        now: float,
        troubles: Sequence[str] = (),
        opinions: Sequence[Opinion] = (),
        withheld: bool = False,
    ) -> None:
        self.review = review
        self.convention = review.convention
        self.fields = {field.id: field for field in review.scheme.fields}
        self.paper = paper
        self.state = paper.tags
        self.standing = judgements.standing(verdicts)
        self.now = now
        self.troubles = list(troubles)  # what is wrong apart from the tags, such as an unreadable file
        self.opinions = opinions
        self.withheld = withheld  # a blind paper that nobody has coded yet
        self.origin = Origin()
        self.recorded: list[Verdict] = []

    @property
    def begun(self) -> bool:
        return bool(self.standing) or self.state.touched_at is not None or self.state.inherited_check

    def record(self, value: Value, name: str, decision: Decision, row: Row | None = None) -> None:
        verdict = Verdict(
            *value,
            label=name,
            decision="none" if decision == "yes" and value.label_id == NONE_APPLIES else decision,
            route=self.origin.route,
            coder=self.origin.coder,
            unchecked=self.origin.unchecked,
            suggested=self.origin.in_view and value in self.state.written,
            row=row,
            coding_id=self.paper.coding_id if self.origin.in_view and not self.withheld else None,
            scheme_version=self.review.scheme.version,
            at=self.now,
        )
        self.recorded.append(verdict)
        self.standing[value] = verdict

    def decision(self, value: Value) -> Decision | None:
        return self.standing[value].decision if value in self.standing else None

    def affirmed(self, value: Value) -> bool:
        return value in self.standing and self.standing[value].affirms

    def said(self, field: Field) -> list[Verdict]:
        """The field's verdicts that have not been taken back."""
        own = (verdict for verdict in self.standing.values() if verdict.field_id == field.id)
        return [verdict for verdict in own if verdict.decision not in ("withdrawn", "reopened")]

    def confirmed(self, field: Field) -> bool:
        verdict = self.standing.get(Value(field.id, WHOLE_FIELD))
        return verdict is not None and verdict.decision == "confirmed" and not verdict.outdated

    def reopened(self, field: Field) -> bool:
        """By a scheme change, and not settled again since."""
        return any(verdict.outdated and verdict.affirms for verdict in self.said(field)) and not self.settled(field)

    def disputed(self, field: Field) -> bool:
        others = [judgement for _, judgement in positions.beside_the_tags(self.opinions, field)]
        return bool(others) and positions.disagree(field, self.judgement(field), others)

    def judgement(self, field: Field, for_learning: bool = False) -> Judgement:
        """The lead's. For learning, other coders' fills in where the lead is silent, and a dispute leaves nothing."""
        lead = judgements.judge(field, self.standing.values(), bool(self.doubts(field)), for_learning)
        if for_learning and (others := positions.beside_the_tags(self.opinions, field)):
            if self.disputed(field):
                return Judgement()
            if lead == Judgement():
                return others[0][1]
        return lead

    def settled(self, field: Field) -> bool:
        return self.judgement(field).settled

    def owe(self, value: Value, name: str, form: Form, proposed: bool = False) -> None:
        self.forgive(value)
        self.state.owed.append(Owed(value=value, name=name, form=form, proposed=proposed))

    def forgive(self, value: Value) -> None:
        self.state.owed = [owed for owed in self.state.owed if owed.value != value]

    def tags(self, field: Field) -> dict[str, LabelTag]:
        """The field's tags on the paper, by their spelling there."""
        parsed = ((spelling, self.convention.label(spelling)) for spelling in sorted(self.state.seen))
        return {spelling: tag for spelling, tag in parsed if tag and tag.field.id == field.id}

    def labels(self, field: Field) -> dict[Value, str]:
        """People's labels, as they will be once what is owed has been written."""
        tags = [tag for spelling, tag in self.tags(field).items() if not self.came_back(spelling, tag)]
        names = {tag.value: tag.name for tag in tags if tag.known and not tag.suggested}
        for owed in self._owed(field):
            if owed.form == "label" and LabelTag(field, owed.name, suggested=False).known:
                names[owed.value] = owed.name
            elif owed.form != "retired" and not owed.proposed:
                names.pop(owed.value, None)
        return names

    def suggestions(self, field: Field, in_view: bool = False) -> dict[Value, str]:
        """The open suggestions; with `in_view`, only those whose tag is on the paper already."""
        names = {tag.value: tag.name for tag in self.tags(field).values() if self._is_suggestion(tag)}
        # A label whose ✅ was taken back is in view too, until the write that gives it its mark again.
        on_paper = {tag.value for tag in self.tags(field).values()}
        for owed in self._owed(field):
            if owed.form != "suggestion":
                names.pop(owed.value, None)
            elif not in_view or (owed.value in on_paper and not owed.proposed):
                names[owed.value] = owed.name
        labels = self.labels(field)
        return {value: name for value, name in names.items() if value not in labels}

    def leftovers(self, field: Field) -> dict[Value, str]:
        """People's labels that the scheme no longer has."""
        affirmed = (verdict for verdict in self.said(field) if verdict.affirms and field.closed)
        return {each.value: each.label for each in affirmed if judgements.label_name(field, each) is None}

    def came_back(self, spelling: str, tag: LabelTag) -> bool:
        """A label that a person took away is there under its old name: from a late device, or typed by habit."""
        taken_away = not tag.suggested and self.decision(tag.value) in ("no", "withdrawn")
        return taken_away and self.convention.is_former(spelling, tag)

    def adoptable(self) -> list[tuple[Field, Value, str]]:
        """Labels that are on the paper with no verdict behind them, because they were there before."""
        labels = ((field, *label) for field in self.fields.values() for label in self.labels(field).items())
        return [(field, value, name) for field, value, name in labels if not self.affirmed(value)]

    def doubts(self, field: Field) -> list[str]:
        doubts = []
        for spelling, tag in self.tags(field).items():
            came_back = self.came_back(spelling, tag)
            if (came_back or not tag.known) and self._accounted_for(spelling, tag):
                continue
            if came_back:
                present = self.convention.label_tag(field, tag.name)
                doubts.append(
                    f"“{spelling}” is the old name of a label that you removed. Delete it, or write “{present}”."
                )
            elif tag.suggested and not self._is_suggestion(tag):
                doubts.append(
                    f"Tagwright did not write the tag “{spelling}”. Delete it, or remove the "
                    f"“{self.convention.marks.suggested}” to make it your label."
                )
            elif not tag.known:
                closest = nearest(tag.name, (label.name for label in field.labels))
                doubts.append(f"“{tag.name}” is not a label of “{field.name}”. Did you mean “{closest}”?")
        names = sorted(self.labels(field).values())
        if len(names) > 1 and (field.kind == "single" or NONE_APPLIES in names):
            listed = " and ".join(f"“{name}”" for name in names)
            doubts.append(f"“{field.name}” cannot be {listed} at once. Delete what is wrong.")
        return doubts

    def problems(self) -> list[str]:
        return [doubt for field in self.fields.values() for doubt in self.doubts(field)] + self.troubles

    def open_after_check(self) -> list[Field]:
        covered = self.state.check.covers if self.state.check else set()
        return [field for field in self.fields.values() if field.id in covered and not self.settled(field)]

    def status(self) -> Status | None:
        if any(self.doubts(field) for field in self.fields.values()):
            return "attention"
        if self.state.check and not self.open_after_check():
            return "checked"
        if self.troubles:
            return "attention"
        return "waiting" if self.paper.coding_id or self.state.check else None

    def plan(self) -> TagWrite:
        """The tags to add and remove. Only what is owed, old spellings and the status tag are ever touched."""
        add: set[str] = set()
        remove: set[str] = set()
        witnesses: set[str] = set()
        changes: set[str] = set()
        for owed in self.state.owed:
            missing, extra = self._difference(owed)
            add |= missing
            remove |= extra
            if owed.proposed and (missing or extra):
                changes.add(owed.value.field_id)
                witnesses |= set() if owed.value in self.state.written else missing
        for old, new in self._respellings(remove):
            remove.add(old)
            add |= new
        wanted = "checked" if self.state.inherited_check else self.status()
        present = {tag: status for tag in self.state.seen if (status := self.convention.status(tag))}
        remove |= {tag for tag, status in present.items() if status != wanted}
        if wanted and wanted not in present.values():
            add.add(self.convention.status_tag(wanted))
            witnesses |= set() if wanted == "checked" else {self.convention.status_tag(wanted)}
        # In one's own library, first suggestions replace nothing that a ✅ could have been meant for.
        first_sight = not present and not self.state.written and not self.review.in_group
        return TagWrite(
            add=frozenset(add),
            remove=frozenset(remove),
            witnesses=frozenset(witnesses),
            changes_suggestions=frozenset(() if first_sight else changes),
        )

    def announce(self, write: TagWrite) -> None:
        """From here on these suggestions may be on the paper."""
        tags = (self.convention.label(spelling) for spelling in write.add)
        self.state.written |= {tag.value for tag in tags if tag and tag.suggested}

    def absorb(self, write: TagWrite) -> None:
        """The write went through, so its changes are not a person's edits."""
        self.state.seen = (self.state.seen - write.remove) | write.add
        self.state.changed_at |= dict.fromkeys(write.changes_suggestions, self.now)
        self.drop_paid()

    def drop_paid(self) -> None:
        self.state.owed = [owed for owed in self.state.owed if any(self._difference(owed))]

    def _owed(self, field: Field) -> list[Owed]:
        return [owed for owed in self.state.owed if owed.value.field_id == field.id]

    def _is_suggestion(self, tag: LabelTag) -> bool:
        return tag.suggested and tag.known and tag.value in self.state.written

    def _accounted_for(self, spelling: str, tag: LabelTag) -> bool:
        """It is on its way out, or a scheme change left it behind."""
        leaving = any(spelling in self._difference(owed)[1] for owed in self._owed(tag.field))
        return leaving or (not tag.suggested and fold(tag.name) in map(fold, self.leftovers(tag.field).values()))

    def _respellings(self, leaving: set[str]) -> Iterator[tuple[str, set[str]]]:
        """Each tag under a former name, and what to add in its place."""
        for field in self.fields.values():
            if not self.convention.has_former_names(field):
                continue
            tags = {spelling: tag for spelling, tag in self.tags(field).items() if spelling not in leaving}
            former = {spelling: tag for spelling, tag in tags.items() if self.convention.is_former(spelling, tag)}
            present = {(tag.value, tag.suggested) for spelling, tag in tags.items() if spelling not in former}
            for spelling, tag in former.items():
                if self._is_suggestion(tag) if tag.suggested else not self.came_back(spelling, tag):
                    new = self.convention.label_tag(field, tag.name, tag.suggested)
                    yield spelling, set() if (tag.value, tag.suggested) in present else {new}

    def _difference(self, owed: Owed) -> tuple[set[str], set[str]]:
        if (field := self.fields.get(owed.value.field_id)) is None:
            # The field has left the scheme, and the name is that of the whole tag.
            return set(), {owed.name} & self.state.seen if owed.form == "retired" else set()
        tags = {
            spelling: tag
            for spelling, tag in self.tags(field).items()
            if (tag.value == owed.value if tag.known else fold(tag.name) == fold(owed.name))
        }
        suggestions = {spelling for spelling, tag in tags.items() if tag.suggested}
        labels = tags.keys() - suggestions
        ours = suggestions if owed.value in self.state.written else set()
        if owed.form == "label":
            return set() if labels else {self.convention.label_tag(field, owed.name)}, ours
        if owed.form == "suggestion":
            missing = set() if suggestions else {self.convention.label_tag(field, owed.name, suggested=True)}
            return missing, set() if owed.proposed else labels
        return set(), ours | (labels if owed.form == "absent" else set())
