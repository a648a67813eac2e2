"""Reasoning that leads to a known answer: reused, written by a teacher, or built from evidence."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from tagwright_core.engines.llm.backend import ReplyError
from tagwright_core.engines.llm.completion import lines_about_others, render_answer
from tagwright_core.engines.llm.prompt import (
    Message,
    answer_for,
    build_messages,
    evidence_line,
    parse_completion,
    render_completion,
)
from tagwright_core.engines.llm.relevance import shorten
from tagwright_core.files import save_atomically
from tagwright_core.metrics import compare_answer
from tagwright_core.paper import Paper
from tagwright_core.quotes import find_quote
from tagwright_core.scheme import Field, Scheme
from tagwright_training.errors import TeacherStoppedError
from tagwright_training.key_words import KeyWords
from tagwright_training.recipe import Traces
from tagwright_training.snapshot import Entry, settled_fields
from tagwright_training.trace_evidence import against_people, peoples_quotes, reasoning_from_evidence

TraceKind = Literal["accepted", "teacher", "evidence"]

_REQUEST = """\
A researcher has already coded this paper, and their answer is right:
{answer}
Work out from the paper why, as if you had not been told. Use the form above, copy quotes exactly, \
and finish with that answer."""
_MARKED = " They went by these passages, so quote from them:"
_UNFINISHED = "the reply has no answer block, as when traces.max_tokens cuts it off"


class Teacher(Protocol):
    @property
    def name(self) -> str: ...

    def explain(self, messages: Sequence[Message], max_tokens: int) -> str:
        """A fresh sample. Raises ReplyError if this request failed, and TrainingError if every request would."""
        ...

    def count(self, messages: Sequence[Message]) -> int: ...

    def prompt_budget(self) -> int: ...


@dataclass(frozen=True)
class Trace:
    kind: TraceKind
    completion: str
    refusal: str = ""  # why the teacher's traces were not used, if it was asked
    unasked: str = ""  # why the teacher was not asked, if it had stopped


class Taught(BaseModel):
    """Traces that were written beforehand, by paper. They are checked again before they are learnt from."""

    teacher: str
    traces: dict[str, Trace]


def make_trace(
    entry: Entry,
    scheme: Scheme,
    settings: Traces,
    teacher: Teacher | Taught | None = None,
    cache: Path | None = None,
    fits: Callable[[str], bool] = lambda completion: True,
    key_words: KeyWords | None = None,
) -> Trace:
    """The training target for the entry's settled fields. `fits` says whether a completion is short enough."""
    paper, fields = entry.example.paper, settled_fields(scheme, entry.example)
    answer = answer_for(entry.example.fields, fields)

    def fault(completion: str) -> str:
        return flaw(completion, entry, fields) if fits(completion) else "the trace is longer than traces.max_tokens"

    def request(shown: Paper) -> list[Message]:
        system, user = build_messages(shown, scheme, fields)
        text = _REQUEST.format(answer=render_answer(answer, fields))
        if own := [evidence_line(each.name, None, quote) for each in fields for quote in peoples_quotes(entry, each)]:
            text += "\n".join([_MARKED, *own])
        return [system, {**user, "content": f"{user['content']}\n\n{text}"}]

    def within_context(asked: Teacher) -> list[Message]:
        try:
            return request(shorten(paper, scheme, fields, asked.prompt_budget(), lambda p: asked.count(request(p)))[0])
        except ValueError:
            raise TeacherStoppedError("The scheme leaves no room for a paper in its context.") from None

    taught = refusal = unasked = ""
    if entry.accepted_reasoning:
        unsettled = {each.name for each in scheme.fields} - {each.name for each in fields}
        reused = render_completion(lines_about_others(entry.accepted_reasoning, unsettled), answer, fields)
        if not fault(reused):
            return Trace("accepted", reused)
    if isinstance(teacher, Taught):
        if given := teacher.traces.get(paper.id):
            refusal = fault(given.completion) if given.kind == "teacher" else given.refusal
            taught, unasked = given.completion if given.kind == "teacher" and not refusal else "", given.unasked
    elif teacher and settings.attempts:
        try:
            taught, refusal = _ask(teacher, request(paper), within_context, settings, fault, cache)
        except TeacherStoppedError as error:
            unasked = str(error)
    if taught:
        return Trace("teacher", render_completion(parse_completion(taught, fields).reasoning, answer, fields))
    reasoning = reasoning_from_evidence(entry, fields, answer, settings.quote_words, key_words)
    return Trace("evidence", render_completion(reasoning, answer, fields), refusal, unasked)


def flaw(completion: str, entry: Entry, fields: Sequence[Field]) -> str:
    """Why a completion must not be learnt from; empty if it may."""
    parsed = parse_completion(completion, fields)
    gold = answer_for(entry.example.fields, fields)
    if not parsed.form_valid or not parsed.reasoning:
        return "the tags are wrong"
    if not parsed.json_valid or parsed.dropped_labels:
        return "the JSON is wrong"
    if not all(compare_answer(each, entry.example.fields[each.name], parsed.answer).exact for each in fields):
        return "the answer is wrong"
    quotes = [quote for citation in parsed.citations for quote in citation.quotes]
    # Reasoning puts the scheme's own words in quotation marks too.
    names = {name.casefold() for each in fields for name in (each.name, *(label.name for label in each.labels))}
    quotes = [quote for quote in quotes if quote.casefold().strip(".,") not in names]
    if not all(_occurs(entry.example.paper, quote) for quote in quotes):
        return "a quote is not in the paper"
    if any(gold.values()) and not quotes:
        return "nothing is quoted"
    return against_people(entry, fields, parsed.citations)


def _occurs(paper: Paper, quote: str) -> bool:
    texts = [paper.title, *(part.text for part in paper.parts(appendices=True))]
    return any(quote in text for text in texts) or find_quote(paper, quote) is not None


def _ask(
    teacher: Teacher,
    messages: list[Message],
    within_context: Callable[[Teacher], list[Message]],
    settings: Traces,
    fault: Callable[[str], str],
    cache: Path | None,
) -> tuple[str, str]:
    """A valid trace, or else the commonest fault. That is cached too, or every night would repeat the attempts."""
    key = json.dumps([teacher.name, messages, settings.attempts, settings.max_tokens])
    path = cache / f"{hashlib.sha256(key.encode()).hexdigest()}.txt" if cache else None
    if path and path.exists() and not fault(cached := path.read_bytes().decode(errors="replace")):
        return cached, ""
    if path and path.with_suffix(".refused").exists():
        return "", path.with_suffix(".refused").read_text(encoding="utf-8")
    faults: Counter[str] = Counter()
    failure, sent = "", None
    for _ in range(settings.attempts):
        try:
            sent = sent or within_context(teacher)
            reply = _last_think_block(teacher.explain(sent, settings.max_tokens))
        except ReplyError as error:
            failure = str(error).rstrip(".")
            continue
        if not (problem := fault(reply)):
            if path:
                save_atomically(path, reply.encode(errors="replace"))
            return reply, ""
        faults[problem if "</answer>" in reply else _UNFINISHED] += 1
    if not faults:  # a request that failed may work tomorrow
        return "", failure
    ((commonest, _),) = faults.most_common(1)
    if path:
        save_atomically(path.with_suffix(".refused"), commonest.encode())
    return "", commonest


def _last_think_block(reply: str) -> str:
    """The reply from its last `<think>`, which is added if the chat template had written it.

    A reasoning model thinks in a block of its own before it writes the one that was asked for.
    """
    return "<think>" + reply.rpartition("<think>")[2]
