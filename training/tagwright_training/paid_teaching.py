"""Getting traces from a teacher that may cost money, and giving up on one whose traces are of no use."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tagwright_core.engines.llm.backend import ReplyError
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.files import save_atomically
from tagwright_training.errors import TeacherStoppedError
from tagwright_training.lessons import side_by_side
from tagwright_training.recipe import Traces
from tagwright_training.snapshot import Entry, Snapshot, settled_fields
from tagwright_training.traces import Taught, Teacher, Trace, make_trace

REFUSED_IN_A_ROW = 8  # papers
_AT_ONCE = 4  # few, since those under way when the teacher is given up are paid for too
BYTES_PER_TOKEN = 4  # the host counts exactly, with the base model's tokenizer


def teach(
    fitted: Snapshot,
    settings: Traces,
    teacher: Teacher,
    cache: Path,
    report: Callable[[int, int], None],
    on_sent: Callable[[], None] = lambda: None,
    how_to_retry: str = "Change the teacher or the settings under traces, for another try.",
) -> Taught:
    """The teacher's trace for each paper of a snapshot from `lessons.fit_snapshot`, or why there is none."""
    scheme = fitted.scheme
    key = json.dumps([teacher.name, scheme.version, settings.attempts, settings.max_tokens])
    streak = _Streak(cache / f"{hashlib.sha256(key.encode()).hexdigest()}.streak", how_to_retry)

    def fits(completion: str) -> bool:
        return len(completion.encode(errors="replace")) <= BYTES_PER_TOKEN * settings.max_tokens

    def trace(entry: Entry) -> Trace:
        watched = _Watched(teacher, streak, on_sent)
        made = make_trace(entry, scheme, settings, watched, cache, fits)
        if watched.asked and not made.unasked:
            streak.note(made.refusal, lasting=watched.replied)
        return made

    entries = [each for each in fitted.entries() if settled_fields(scheme, each.example)]
    try:
        traces = zip(entries, side_by_side(trace, entries, _AT_ONCE, report), strict=True)
    finally:
        streak.over = True  # after a cancellation, the papers under way get no further attempt
    return Taught(teacher=teacher.name, traces={entry.example.paper.id: made for entry, made in traces})


def forget_refusals(cache: Path) -> None:
    """Lets a teacher that was given up be asked again, about the papers that it has not been refused on."""
    for path in cache.glob("*.streak"):
        path.unlink(missing_ok=True)


class _Streak:
    """The papers in a row on which the teacher was of no use. Refusals are counted from night to night."""

    def __init__(self, path: Path, how_to_retry: str) -> None:
        self._path, self._how_to_retry, self._lock = path, how_to_retry, threading.Lock()
        self.over = False
        self._refusals = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        self._failures: list[str] = []  # a request that failed was not paid for, and may work tomorrow

    def note(self, refusal: str, lasting: bool) -> None:
        with self._lock:
            if not refusal:
                self._refusals, self._failures = [], []
            else:
                (self._refusals if lasting else self._failures).append(refusal)
            save_atomically(self._path, "\n".join(self._refusals).encode())

    def check(self) -> None:
        if self.over:
            raise TeacherStoppedError("The training was stopped.")
        for reasons, what, then in (
            (self._refusals, "its traces were refused", self._how_to_retry),
            (self._failures, "its requests failed", "The next training asks it again."),
        ):
            if len(reasons) >= REFUSED_IN_A_ROW:
                ((commonest, _),) = Counter(reasons[:REFUSED_IN_A_ROW]).most_common(1)
                raise TeacherStoppedError(
                    f"It was given up after {what} on {REFUSED_IN_A_ROW} papers in a row: {commonest}. {then}"
                )


@dataclass
class _Watched:
    """The teacher, for one paper."""

    teacher: Teacher
    streak: _Streak
    on_sent: Callable[[], None]
    asked: bool = False
    replied: bool = False

    @property
    def name(self) -> str:
        return self.teacher.name

    def count(self, messages: Sequence[Message]) -> int:
        return self.teacher.count(messages)

    def prompt_budget(self) -> int:
        self.streak.check()
        return self.teacher.prompt_budget()

    def explain(self, messages: Sequence[Message], max_tokens: int) -> str:
        self.streak.check()
        self.asked = True
        try:
            reply = self.teacher.explain(messages, max_tokens)
        except ReplyError:  # any other error is raised before the paper goes, as at the spending cap
            self.on_sent()
            raise
        self.on_sent()
        self.replied = True
        return reply
