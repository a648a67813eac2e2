"""What a model server means when it refuses a request. Each words the same few causes in its own way."""

import re

from tagwright_core.engines.llm.backend import ReplyError
from tagwright_core.errors import EngineError

_TOO_LONG = re.compile(
    r"context (?:length|size|window|limit)|prompt is too long|too many (?:input )?tokens|request too large"
    r"|n_ctx|input token count",
    re.I,
)
_STATED_CONTEXT = re.compile(
    r"(?:context (?:length is|length of only|size \()|n_ctx\s?[:(]|\(TPM\): Limit|tokens >|tokens allowed \(?)\s?(\d+)"
)
# llama.cpp, when the requests under way have filled the context that its slots share.
_CONTEXT_IN_USE = re.compile("Context size has been exceeded")
_NO_CREDIT = re.compile("insufficient_quota|credit balance is too low|PerDay")
_BAD_KEY = re.compile("valid API key|API key not valid|API key expired", re.I)
_STATED_REPLY_LIMIT = re.compile(r"(?:at most|max_tokens: \d+ >|less than or equal to `?)\s?(\d+)")

# What a server may refuse, least valuable first, with the words by which an error points at it.
OPTIONS = {
    "top_k": "top_k",
    "min_p": "min_p",
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning_effort|think",
    "seed": "seed",
    "logprobs": "logprobs",
    "structured_outputs": "structur|grammar",
    "json_schema": "response_format|schema",
    "json_object": "response_format|json_object",
    "top_p": "top_p",
    "temperature": "temperature",
    "max_tokens": "max_(completion_)?tokens",
}
_UNCOMMON = {"top_k", "min_p", "chat_template_kwargs", "reasoning_effort", "seed"}


class KeyRefusedError(EngineError):
    """The server wants another API key."""


class RefusedError(ReplyError):
    """An error status. `reason` is fit to show; `body` is all that the server said, and may hold the key."""

    def __init__(self, status: int, reason: str, body: str = "", retry_after: int = 0) -> None:
        super().__init__(
            f"The model server {'failed' if status >= 500 else 'refused the request'} ({status}): {reason}"
        )
        self.status = status
        self.reason = reason
        self.retry_after = retry_after
        self.no_credit = status == 402 or bool(_NO_CREDIT.search(body))

    @property
    def crowded(self) -> bool:
        """The request would do if fewer were under way."""
        return bool(_CONTEXT_IN_USE.search(self.reason))

    @property
    def too_long(self) -> bool:
        """OpenAI says so with a 429, when one request is larger than a whole minute's quota."""
        return self.status == 413 or (not self.crowded and bool(_TOO_LONG.search(self.reason)))

    @property
    def stated_context(self) -> int | None:
        return int(found[1]) if (found := _STATED_CONTEXT.search(self.reason)) else None

    @property
    def stated_reply_limit(self) -> int | None:
        found = re.search(OPTIONS["max_tokens"], self.reason) and _STATED_REPLY_LIMIT.search(self.reason)
        return int(found[1]) if found else None

    @property
    def bad_key(self) -> bool:
        """A 403 is also how OpenAI refuses log-probabilities, and Gemini refuses a key with a 400."""
        return self.status == 401 or bool(_BAD_KEY.search(self.reason))

    def options_to_drop(self, sent: list[str]) -> set[str]:
        """The option that the server names. Failing that, the uncommon ones, and then all but the limit."""
        if self.status not in (400, 403, 422):
            return set()
        if named := next((option for option in sent if re.search(OPTIONS[option], self.reason, re.I)), None):
            return {named}
        return set() if self.status == 403 else _UNCOMMON.intersection(sent) or set(sent) - {"max_tokens"}
