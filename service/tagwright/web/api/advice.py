"""Messages advise a flag, a command or a table of the mapping file. Where there is a form, they point to that."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tagwright_core.errors import TagwrightError

_FOR_A_FORM = {
    r"name its encoding with (--encoding|`import --encoding`[^.]*)": "choose its encoding",
    r"--encoding names another": "you can choose another",
    r"map it under \[values\]": "say what it means under “Values”",
    r"map it under \[fields\]": "say what it is under “Columns”",
    r"name their column as `coder` under \[columns\]": "choose their column as the coder under “Columns”",
    r"Name one under \[columns\].*": "Choose one under “Columns”. If it is a codebook, upload it on that page.",
    r"Rename the columns, or give a --mapping.*": "Say what they hold under “Columns”.",
    r"Give a new --mapping\.": "Start again without it.",
    r"`tagwright resume` starts it again": "resume it on the Overview",
    r"`tagwright scheme template` writes one to fill in.*": "“Download” gives one to start from.",
    r"`tagwright scheme check` reads it as it is": "choose it as a codebook",
    r"give a path or URL with --taxonomy": "choose that file as well, below",
    r"--taxonomy needs": "A taxonomy needs",
}


def for_a_form(message: str) -> str:
    for pattern, advice in _FOR_A_FORM.items():
        message = re.sub(pattern, advice, message)
    return message


@contextmanager
def errors_for_a_form() -> Iterator[None]:
    try:
        yield
    except TagwrightError as error:
        error.args = (for_a_form(str(error)),)
        raise
