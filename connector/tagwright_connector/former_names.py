"""Reading tags that still spell a field or label as it was before a scheme change."""

from tagwright_connector.tags import LabelTag, Marks, TagConvention
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import Field, Label, Scheme


class RememberingConvention(TagConvention):
    """A convention that also reads former names.

    An old spelling means the same as the new one, so changing one into the other is never a person's edit.
    """

    def __init__(self, scheme: Scheme, review_name: str, prefix: str, marks: Marks) -> None:
        super().__init__(scheme, review_name, prefix, marks)
        self._parsed: dict[str, LabelTag | None] = {}
        fields = scheme.fields
        self._renamed = {field.id for field in fields if field.formerly or any(each.formerly for each in field.labels)}
        # From what precedes the colon under a field's former name, to what precedes it now.
        self._heads = {
            _squeezed(self._head(field.model_copy(update={"name": name}), suggested)): self._head(field, suggested)
            for field in fields
            for name in field.formerly
            for suggested in (False, True)
        }

    @property
    def field_names(self) -> set[str]:
        former = (name for field in self.scheme.fields if field.type.has_tags for name in field.formerly)
        return super().field_names | {fold(self._prefix + name) for name in former}

    def label(self, tag: str) -> LabelTag | None:
        # A ledger asks about the same few tags thousands of times.
        if tag not in self._parsed:
            head, _, name = tag.partition(":")
            present = self._heads.get(_squeezed(head), head)
            self._parsed[tag] = super().label(tag) or super().label(f"{present}:{name}")
        return self._parsed[tag]

    def has_former_names(self, field: Field) -> bool:
        return field.id in self._renamed

    def is_former(self, spelling: str, tag: LabelTag) -> bool:
        head, _, name = (part.strip() for part in tidy(spelling).partition(":"))
        label = tag.field.label(tag.name)
        if label and _is_former_name(label, name):
            return True
        if not tag.field.formerly or head == self._head(tag.field, tag.suggested):
            return False
        return super().label(spelling) is None or any(head.endswith(each) for each in tag.field.formerly)

    def _head(self, field: Field, suggested: bool) -> str:
        return self.label_tag(field, "", suggested).removesuffix(":")


def _is_former_name(label: Label, name: str) -> bool:
    """People's own capitals are left alone, unless changing those was the rename."""
    return name != label.name and (name in label.formerly or fold(name) != fold(label.name))


def _squeezed(text: str) -> str:
    return fold(text).replace(" ", "")
