"""Coding papers with a language model."""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from tagwright_core.engines.base import Coding, Example, Failure
from tagwright_core.engines.llm.backend import Backend, PromptTooLongError, Reply, ReplyError, Request, answer_room
from tagwright_core.engines.llm.confidence import AnswerTokens
from tagwright_core.engines.llm.prompt import (
    Answer,
    Message,
    answer_schema,
    ask_again,
    build_messages,
    parse_completion,
)
from tagwright_core.engines.llm.relevance import ExamplePicker, shorten
from tagwright_core.engines.llm.results import Sample, to_coding
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.errors import EngineError
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme

_log = logging.getLogger(__name__)

_FITTING_ATTEMPTS = 5


class LlmEngine:
    """Nothing is loaded or contacted until it is used. It may be used from several threads, and after `release`."""

    def __init__(self, settings: LlmSettings, api_key: str | None = None, adapter: Adapter | None = None) -> None:
        self.settings = settings
        self.adapter = adapter
        self._api_key = api_key
        self._backend: Backend | None = None
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return f"llm: {self.settings.model}" + (f" + {self.adapter.name}" if self.adapter else "")

    def check(self) -> None:
        """Raises EngineError unless the model and its adapter are there. In process, this loads them."""
        self._connected(afresh=True)

    def release(self) -> None:
        """Frees the model's memory, or the connections to the server."""
        with self._lock:
            if self._backend:
                self._backend.release()
            self._backend = None

    def complete(
        self,
        messages: Sequence[Message],
        max_tokens: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
    ) -> str:
        """One unconstrained reply, with its think block if it has one.

        Raises ReplyError if this request failed (PromptTooLongError if it must be shortened), EngineError if any would.
        """
        backend = self._connected()
        temperature = self.settings.temperature if temperature is None else temperature
        return backend.generate(
            Request(messages, max_tokens or self._reply_room(backend.context_size), temperature, seed)
        ).text

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """Exact on vLLM and in process; elsewhere an estimate that errs high."""
        return self._connected().count(messages)

    def prompt_budget(self) -> int:
        """How many tokens a prompt may have."""
        return self._budget(self._connected().context_size)

    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        asked = scheme.fields if fields is None else fields
        if not papers or not asked:
            yield from (Coding(paper.id, self.name, {}) for paper in papers)
            return
        backend = self._connected(afresh=True)
        if (fixed := backend.count(build_messages(Paper("", ""), scheme, asked))) >= self._budget(backend.context_size):
            raise EngineError(
                f"The scheme ({fixed} tokens) leaves no room for a paper in a context of {backend.context_size}: "
                "shorten its definitions, or use a larger context."
            )
        # An adapter has learnt from the checked papers, and was trained on prompts without them.
        picker = ExamplePicker(examples if self.settings.examples and not self.adapter else (), scheme, asked)

        def work(paper: Paper) -> Coding | Failure:
            try:
                return self._code(backend, paper, scheme, asked, picker.nearest(paper, self.settings.examples))
            except EngineError:
                raise
            except ReplyError as error:
                return Failure(paper.id, str(error))
            except Exception as error:  # whatever one paper provokes, the others go on
                _log.exception("Coding paper %s failed.", paper.id)
                return Failure(paper.id, f"The llm engine failed on this paper ({type(error).__name__}); see the log.")

        if backend.concurrency == 1:
            yield from map(work, papers)
            return
        pool = ThreadPoolExecutor(backend.concurrency, thread_name_prefix="llm")
        try:
            for future in as_completed([pool.submit(work, paper) for paper in papers]):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _connected(self, *, afresh: bool = False) -> Backend:
        with self._lock:
            if self._backend is None:
                backend = self._new_backend()
                try:
                    backend.connect()
                except EngineError:
                    backend.release()
                    raise
                self._backend = backend
            elif afresh:  # a server that restarted has forgotten the adapter
                self._backend.connect()
            return self._backend

    def _new_backend(self) -> Backend:
        if self.settings.backend == "transformers":
            from tagwright_core.engines.llm.local import LocalBackend

            return LocalBackend(self.settings, self.adapter)
        from tagwright_core.engines.llm.server import ServerBackend

        return ServerBackend(self.settings, self._api_key, self.adapter)

    def _reply_room(self, context_size: int) -> int:
        return min(self.settings.max_tokens, context_size // 4)

    def _budget(self, context_size: int) -> int:
        second_question = min(128, context_size // 16)
        return context_size - self._reply_room(context_size) - answer_room(context_size) - second_question

    def _code(
        self,
        backend: Backend,
        paper: Paper,
        scheme: Scheme,
        fields: Sequence[Field],
        examples: list[tuple[str, Answer]],
    ) -> Coding:
        if not paper.title.strip() and not any(part.text.strip() for part in paper.parts(scheme.appendices)):
            raise ReplyError("The paper has no text to read.")
        context = backend.context_size
        budget = self._budget(context)
        for _ in range(_FITTING_ATTEMPTS):
            messages, shortened = _fitted(backend, paper, scheme, fields, examples, budget)
            request = Request(
                messages,
                self._reply_room(context),
                self.settings.temperature,
                self.settings.seed,
                answer_schema(fields),
                logprobs=self.settings.logprobs,
            )
            try:
                samples = self._samples(backend, request, fields, context)
            except PromptTooLongError as error:
                context = min(context, error.context_size or context)
                budget = min(self._budget(context), backend.count(messages) * 3 // 4)
            else:
                return to_coding(paper, scheme, fields, samples, self.name, shortened)
        raise PromptTooLongError

    def _samples(self, backend: Backend, request: Request, fields: Sequence[Field], context: int) -> list[Sample]:
        first = _sample(backend, request, fields, context)
        if not first.answer:
            raise ReplyError(
                "The model's reply was cut off before any answer: raise max_tokens under [llm]."
                if first.cut_off
                else "The model gave no usable answer: try a larger model."
            )
        samples = [first]
        unscored = any(each.kind != "records" and each.name in first.answer.keys() - first.scores for each in fields)
        if unscored and request.temperature > 0:  # greedy replies would all agree, and say nothing by it
            for number in range(1, self.settings.samples):
                try:
                    samples.append(
                        _sample(backend, replace(request, seed=self.settings.seed + number), fields, context)
                    )
                except ReplyError as error:
                    _log.warning("A further sample failed: %s", error)
        return samples


def _fitted(
    backend: Backend,
    paper: Paper,
    scheme: Scheme,
    fields: Sequence[Field],
    examples: list[tuple[str, Answer]],
    budget: int,
) -> tuple[list[Message], str]:
    def count(text: Paper) -> int:
        return backend.count(build_messages(text, scheme, fields, examples))

    if count(paper) <= budget:
        return build_messages(paper, scheme, fields, examples), ""
    # The paper matters more: examples keep a fifth of the room at most.
    blank = Paper("", "")
    fixed = backend.count(build_messages(blank, scheme, fields))
    while examples and count(blank) - fixed > (budget - fixed) // 5:
        examples = examples[:-1]
    try:
        text, shortened = shorten(paper, scheme, fields, budget, count)
    except ValueError as error:
        raise ReplyError(f"The model's context is too small ({error}): use a larger one.") from None
    return build_messages(text, scheme, fields, examples), shortened


def _sample(backend: Backend, request: Request, fields: Sequence[Field], context: int) -> Sample:
    """A reply. If it leaves fields unanswered, the model is shown its reasoning and asked for those alone."""
    first = _read(backend.generate(request), fields)
    if not (missing := [field for field in fields if field.name not in first.answer]):
        return first
    again = replace(
        request,
        messages=ask_again(request.messages, first.reasoning, missing),
        max_tokens=answer_room(context),
        schema=answer_schema(missing),
        answer_only=True,
    )
    try:
        second = _read(backend.generate(again), missing)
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
        each for each in fields if each.name in parsed.answer and (parsed.answer[each.name] or each.none_applies)
    ]
    answer = {field.name: parsed.answer[field.name] for field in answered}
    tokens = AnswerTokens(reply.tokens)
    scores = {
        field.name: found
        for field in answered
        if field.kind != "records" and (found := tokens.scores(field, answer[field.name]))
    }
    return Sample(parsed.reasoning, answer, parsed.citations, scores, parsed.dropped_labels, reply.cut_off)
