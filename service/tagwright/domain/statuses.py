"""What stands behind a value in an exported table."""

from typing import Literal

ValueStatus = Literal[
    "settled",
    "consensus",
    "disputed",
    "accepted",
    "rejected",
    "opinion",
    "unchecked",
    "unchecked rejection",
    "suggested",
    "inherited",
    "outdated",
    "not applicable",
    "unknown",
]
MEANINGS: dict[ValueStatus, str] = {
    "settled": "A person fixed the field's whole value, so its other labels do not apply.",
    "consensus": "The whole value that the coders agreed on.",
    "disputed": "A person's whole value, from which another coder's differs.",
    "accepted": "A person said yes to this label; the rest of the field is unknown.",
    "rejected": "A person said no to this label.",
    "opinion": "One coder's whole value, which stands beside the paper's own.",
    "unchecked": "Accepted in bulk or by an audit, and never checked by a person.",
    "unchecked rejection": "Rejected in bulk, and never checked by a person.",
    "suggested": "A model's suggestion, which no person has checked.",
    "inherited": "A tag that the paper came with, and that nobody has adopted.",
    "outdated": "A person's label from before a change of the scheme, or of the paper's text, that reopened the field.",
    "not applicable": "The paper does not meet the field's condition. A value given earlier is kept, and not counted.",
    "unknown": "Nothing is known about the field.",
}
WHOLE: tuple[ValueStatus, ...] = ("settled", "consensus", "disputed")
NOT_IMPORTED: tuple[ValueStatus, ...] = ("suggested", "inherited", "outdated", "not applicable", "unknown")
PEOPLES: tuple[ValueStatus, ...] = (*WHOLE, "accepted", "outdated")  # the paper's values that a person gave
MACHINES: tuple[ValueStatus, ...] = ("unchecked", "suggested")
REJECTIONS: tuple[ValueStatus, ...] = ("rejected", "unchecked rejection")
