"""What is stored about a paper and its tags."""

from typing import Literal

from pydantic import AliasChoices, BaseModel, Field, Json

from tagwright.domain.quotes import OwnQuote
from tagwright_connector.tags import Status, Value

Form = Literal["label", "suggestion", "retired", "absent"]
"""`retired` takes away only the suggestion; `absent` also takes away a label, and so needs a person's word."""
_PENDING = AliasChoices("pending", "owed")  # `owed` until format 7


class PendingTag(BaseModel, frozen=True):
    """The form that a label's tag is to take at the next write."""

    value: Value
    name: str
    form: Form
    proposed: bool = False  # by an engine, and not the result of something that a person did


class Check(BaseModel):
    """What a ✅ recorded, so that removing it can take that back."""

    accepted: set[Value] = set()  # were suggestions
    adopted: set[Value] = set()  # were labels without a verdict
    confirmed: set[str] = set()
    covers: set[str] = set()  # the ✅ stays while all these fields are settled


class TagState(BaseModel):
    seen: frozenset[str] = frozenset()  # any difference from these tags is a person's edit
    # Factories, since pydantic's deep copy of each default was half the time of loading a paper's record.
    written: set[Value] = Field(default_factory=set)  # every suggestion that was ever sent
    pending: list[PendingTag] = Field(default_factory=list, validation_alias=_PENDING)
    deferred: list[PendingTag] = Field(default_factory=list)  # suggestions that wait for their field to apply
    changed_at: dict[str, float] = Field(default_factory=dict)  # when each field's suggestions last changed in view
    check: Check | None = None
    check_removed: bool = False  # by a person, who has decided nothing since
    inherited_check: bool = False  # a ✅ that came with the paper, and so recorded nothing
    merged: frozenset[str] = frozenset()  # keys of the duplicates known to be merged into it
    had_suggestions: bool = False  # before it was drawn for the blind sample
    touched_at: float | None = None  # the last edit by a person
    up_next: bool = False  # in a screening review, it is among the likeliest records


class TagWrite(BaseModel, frozen=True):
    add: frozenset[str] = frozenset()
    remove: frozenset[str] = frozenset()
    # Added tags that only this write can have put there: finding one proves that it went through.
    witnesses: frozenset[str] = frozenset()
    changes_suggestions: frozenset[str] = frozenset()  # field ids

    def __bool__(self) -> bool:
        return bool(self.add or self.remove)


class PaperRecord(BaseModel):
    id: int
    review_id: int
    key: str  # Zotero's key, or the path inside the folder
    title: str
    doi: str
    url: str
    held_out: bool
    present: bool  # it is listed, and no person has excluded it
    listed: bool = True  # its collection or folder has it
    exclusion: str = ""  # the reason, as last saved
    merged_into: int | None
    item_digest: str
    input_digest: str
    chosen_attachment: str
    coding_id: int | None
    tags: Json[TagState]
    quotes: Json[list[OwnQuote]]
    # These three follow from the tags and verdicts, and are kept so that lists need not work them out.
    status: Status | None
    adoptable: bool
    begun: bool
    needs_write: int  # counts changes, so that one made during a write is not forgotten
    write_problem: str
    write_attempts: int
    note_key: str
    note_topic: str
    blind: bool = False  # it is in the blind sample
    verdicts_while_blind: int | None = None  # None until its suggestions are revealed
    model: str = ""  # of its present coding
    read_error: str = ""  # why its present coding was made without the file
    job_error: str = ""  # why the last attempt to code it failed

    @property
    def withheld(self) -> bool:
        """Whether it is a blind paper that nobody has coded yet."""
        return self.blind and self.verdicts_while_blind is None
