"""Coding papers with a language model."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from tagwright_core.engines.base import Coding, Example, Failure
from tagwright_core.engines.llm.apis import server_backend
from tagwright_core.engines.llm.asking import Questionnaire, prompt_budget, reply_room
from tagwright_core.engines.llm.backend import Backend, ReplyError, Request, UnusableReplyError
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.engines.llm.relevance import ExamplePicker
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.spending import Meter, UsageLog
from tagwright_core.errors import EngineError
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme

_log = logging.getLogger(__name__)


class LlmEngine:
    """Nothing is loaded or contacted until it is used. It may be used from several threads, and after `release`."""

    def __init__(
        self,
        settings: LlmSettings,
        api_key: str | Callable[[], str | None] | None = None,
        adapter: Adapter | None = None,
        *,
        log: UsageLog | None = None,
    ) -> None:
        self.settings = settings
        self.adapter = adapter
        self.meter = Meter(settings, log)
        self._api_key = api_key
        self._backend: Backend | None = None
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return f"llm: {self.settings.model}" + (f" + {self.adapter.name}" if self.adapter else "")

    def check(self) -> None:
        """Raises EngineError unless the model and its adapter answer. In process, this loads them."""
        self._connected(afresh=True).check()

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
            Request(messages, max_tokens or reply_room(self.settings, backend.context_size), temperature, seed)
        ).text

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """Exact on vLLM and in process; elsewhere an estimate that errs high."""
        return self._connected().count(messages)

    def prompt_budget(self) -> int:
        """How many tokens a prompt may have."""
        return prompt_budget(self.settings, self._connected().context_size)

    @property
    def concurrency(self) -> int:
        """How many papers are coded at once, at most."""
        return self._connected().concurrency

    def sizes(self, paper: Paper, scheme: Scheme) -> tuple[int, float]:
        """The tokens of the paper's prompt, and the share of the paper that fits in it."""
        return self._questionnaire(self._connected(), scheme, scheme.fields).sizes(paper)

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
        questionnaire = self._questionnaire(backend, scheme, asked)
        # An adapter has learnt from the checked papers, and was trained on prompts without them.
        picker = ExamplePicker(examples if self.settings.examples and not self.adapter else (), scheme, asked)

        def work(paper: Paper) -> Coding | Failure:
            try:
                return questionnaire.code(paper, picker.nearest(paper, self.settings.examples), self.name)
            except EngineError:
                raise
            except ReplyError as error:
                return Failure(paper.id, str(error), lasting=isinstance(error, UnusableReplyError))
            except Exception as error:  # whatever one paper provokes, the others go on
                _log.exception("Coding paper %s failed.", paper.id)
                return Failure(paper.id, f"The llm engine failed on this paper ({type(error).__name__}); see the log.")

        yield from map(work, papers) if backend.concurrency == 1 else _together(work, papers, backend)

    def _questionnaire(self, backend: Backend, scheme: Scheme, fields: Sequence[Field]) -> Questionnaire:
        # In process the reply is steered through the form of version 1, and nothing in it is hidden.
        probabilities = self.settings.probabilities and not self.adapter and self.settings.backend != "transformers"
        return Questionnaire(backend, self.settings, scheme, fields, probabilities)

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
        key = self._api_key() if callable(self._api_key) else self._api_key  # a keyring may ask before it gives one
        return server_backend(self.settings, key, self.adapter, self.meter)


def _together(
    work: Callable[[Paper], Coding | Failure], papers: Sequence[Paper], backend: Backend
) -> Iterator[Coding | Failure]:
    """After an EngineError no further paper is begun, and it is raised once the replies that are paid for are in.

    So is a first Ctrl+C, where replies may cost money.
    """
    errors: list[BaseException] = []

    def attempt(paper: Paper) -> Coding | Failure | None:
        try:
            return None if errors else work(paper)
        except EngineError as error:
            errors.append(error)
            return None

    def arriving() -> Iterator[Coding | Failure]:
        for future in as_completed(tuple(awaited)):
            awaited.remove(future)
            if result := future.result():
                yield result

    pool = ThreadPoolExecutor(backend.concurrency, thread_name_prefix="llm")
    try:
        awaited = {pool.submit(attempt, paper) for paper in papers}
        try:
            yield from arriving()
        except KeyboardInterrupt as interrupt:
            errors.insert(0, interrupt)
            if not backend.free:
                yield from arriving()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if errors:
        raise errors[0]
