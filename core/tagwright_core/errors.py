"""Errors that users can act on. Each message is one line that names the cause."""


class TagwrightError(Exception):
    """Shown to the user as it is, without a traceback."""


class SchemeError(TagwrightError):
    """A scheme cannot be used."""


class ReadError(TagwrightError):
    """A file cannot be read; trying the same bytes again will not help."""


class EngineError(TagwrightError):
    """An engine cannot work at all for now, whatever the paper: no model, or no server."""


class MissingExtraError(TagwrightError):
    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(f'{purpose} needs the [{extra}] extra: run `pip install ".[{extra}]"` in Tagwright\'s folder.')
