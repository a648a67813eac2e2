"""The requests for one paper: fitting it into the context, asking, and asking again for what is missing."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from tagwright_core.engines.base import Coding
from tagwright_core.engines.llm.backend import (
    Backend,
    PromptTooLongError,
    Reply,
    ReplyError,
    Request,
    UnusableReplyError,
    answer_room,
)
from tagwright_core.engines.llm.confidence import AnswerTokens
from tagwright_core.engines.llm.prompt import (
    Answer,
    Message,
    answer_schema,
    ask_again,
    build_messages,
    parse_completion,
)
from tagwright_core.engines.llm.relevance import shorten
from tagwright_core.engines.llm.results import Sample, to_coding
from tagwright_core.engines.llm.settings import LlmSettings
from tagwright_core.errors import EngineError
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme

_log = logging.getLogger(__name__)

_FITTING_ATTEMPTS = 5
_BLANK = Paper("", "")

Examples = Sequence[tuple[str, Answer]]


def reply_room(settings: LlmSettings, context_size: int) -> int:
    return min(settings.max_tokens, context_size // 4)


def prompt_budget(settings: LlmSettings, context_size: int) -> int:
    second_question = min(128, context_size // 16)
    return context_size - reply_room(settings, context_size) - answer_room(context_size) - second_question


class Questionnaire:
    """Some fields of a scheme, put to one model. Raises EngineError if they leave no room for a paper."""

    def __init__(
        self, backend: Backend, settings: LlmSettings, scheme: Scheme, fields: Sequence[Field], probabilities: bool
    ) -> None:
        self._backend, self._settings = backend, settings
        self._scheme, self._fields, self._probabilities = scheme, fields, probabilities
        self._fixed = self._count(_BLANK)
        if self._fixed >= prompt_budget(settings, backend.context_size):
            raise EngineError(
                f"The scheme ({self._fixed} tokens) leaves no room for a paper in a context of {backend.context_size}: "
                "shorten its definitions, or use a larger context."
            )

    def sizes(self, paper: Paper) -> tuple[int, float]:
        """The tokens of the paper's prompt once it is cut to fit, and the share of the paper in it."""
        whole = self._count(paper)
        sent = min(whole, prompt_budget(self._settings, self._backend.context_size))
        return sent, max(0, sent - self._fixed) / (whole - self._fixed) if sent < whole else 1.0

    def code(self, paper: Paper, examples: Examples, model: str) -> Coding:
        if not paper.title.strip() and not any(part.text.strip() for part in paper.parts(self._scheme.appendices)):
            raise ReplyError("The paper has no text to read.")
        settings, context = self._settings, self._backend.context_size
        budget = prompt_budget(settings, context)
        for _ in range(_FITTING_ATTEMPTS):
            messages, shortened = self._fitted(paper, examples, budget)
            request = Request(
                messages,
                reply_room(settings, context),
                settings.temperature,
                settings.seed,
                answer_schema(self._fields),
                logprobs=settings.logprobs,
                evidence=self._probabilities,
            )
            try:
                samples = self._samples(request, context)
            except PromptTooLongError as error:
                # A context that is news says how much to cut. Otherwise the count was too low, by an unknown amount.
                news = bool(error.context_size and error.context_size < context)
                context = min(context, error.context_size or context)
                budget, size = prompt_budget(settings, context), self._backend.count(messages)
                if not news or budget >= size:
                    budget = min(budget, size * 3 // 4)
            else:
                return to_coding(paper, self._scheme, self._fields, samples, model, shortened)
        raise PromptTooLongError

    def _messages(self, paper: Paper, examples: Examples = ()) -> list[Message]:
        return build_messages(paper, self._scheme, self._fields, examples, probabilities=self._probabilities)

    def _count(self, paper: Paper, examples: Examples = ()) -> int:
        return self._backend.count(self._messages(paper, examples))

    def _fitted(self, paper: Paper, examples: Examples, budget: int) -> tuple[list[Message], str]:
        if self._count(paper, examples) <= budget:
            return self._messages(paper, examples), ""
        # The paper matters more: examples keep a fifth of the room at most.
        while examples and self._count(_BLANK, examples) - self._fixed > (budget - self._fixed) // 5:
            examples = examples[:-1]
        try:
            text, shortened = shorten(paper, self._scheme, self._fields, budget, lambda cut: self._count(cut, examples))
        except ValueError as error:
            raise ReplyError(f"The model's context is too small ({error}): use a larger one.") from None
        return self._messages(text, examples), shortened

    def _samples(self, request: Request, context: int) -> list[Sample]:
        first = self._sample(request, context)
        if not first.answer:
            raise UnusableReplyError(
                "The model's reply was cut off before any answer: raise max_tokens under [llm]."
                if first.cut_off
                else "The model gave no usable answer: try a larger model."
            )
        samples = [first]
        labelled = [each for each in self._fields if not each.type.has_rows and each.name in first.answer]
        # Greedy replies would all agree, and say nothing by it.
        if request.temperature > 0 and not all(map(first.has_confidence, labelled)):
            for number in range(1, self._settings.samples):
                try:
                    samples.append(self._sample(replace(request, seed=self._settings.seed + number), context))
                except ReplyError as error:
                    _log.warning("A further sample failed: %s", error)
        return samples

    def _sample(self, request: Request, context: int) -> Sample:
        """A reply. If it leaves fields unanswered, the model is shown its reasoning and asked for those alone.

        That sends the whole paper again, so where it may cost money a finished reply with most answers is let be.
        """
        first = _read(self._backend.generate(request), self._fields)
        missing = [field for field in self._fields if field.name not in first.answer]
        if not missing or not (self._backend.free or first.cut_off or len(missing) > len(first.answer)):
            return first
        again = replace(
            request,
            messages=ask_again(request.messages, first.reasoning, missing),
            max_tokens=answer_room(context),
            schema=answer_schema(missing),
            answer_only=True,
        )
        try:
            second = _read(self._backend.generate(again), missing)
        except ReplyError:
            if first.answer:
                return first
            raise
        return replace(
            first,
            answer={**first.answer, **second.answer},
            scores={**first.scores, **second.scores},
            dropped_labels=max(first.dropped_labels, second.dropped_labels),  # the same mistake twice is one
            cut_off=first.cut_off or second.cut_off,
        )


def _read(reply: Reply, fields: Sequence[Field]) -> Sample:
    parsed = parse_completion(reply.text, fields)
    answered = [
        each for each in fields if each.name in parsed.answer and (parsed.answer[each.name] or each.may_be_none)
    ]
    answer = {field.name: parsed.answer[field.name] for field in answered}
    tokens = AnswerTokens(reply.tokens)
    scores = {
        field.name: found
        for field in answered
        if not field.type.has_rows and (found := tokens.scores(field, answer[field.name]))
    }
    return Sample(parsed.reasoning, answer, parsed.citations, scores, parsed.dropped_labels, reply.cut_off)
