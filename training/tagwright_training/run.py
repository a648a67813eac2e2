"""One training run, as a folder. Each stage leaves its result there, so a run goes on from wherever it stopped."""

import contextlib
import hashlib
import json
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from tagwright_core.engines.llm.prompt import PROMPT_VERSION
from tagwright_core.files import save_atomically
from tagwright_core.scheme import Scheme
from tagwright_training.errors import DISK_FULL, OUT_OF_MEMORY, TrainingError
from tagwright_training.hardware import disk_is_full, gpu_count, require_training_libraries
from tagwright_training.lessons import Lesson, make_lessons
from tagwright_training.processes import Child, end_leftovers
from tagwright_training.recipe import Recipe
from tagwright_training.shrinking import shrink
from tagwright_training.snapshot import Snapshot
from tagwright_training.traces import Taught, Teacher

Stage = Literal["sft", "rl"]
Log = list[dict[str, float]]
_LESSONS = TypeAdapter(list[Lesson])
_KILLED = -9  # the exit code of a process that the system ends for want of memory
_MOST_REDUCTIONS = 6


class Progress(BaseModel):
    stage: Literal["waiting", "traces", "sft", "rl"] = "waiting"
    done: int = 0
    total: int = 0


class _Reduced(BaseModel):
    """The recipe that a run goes on with after memory ran out, and how it came to that."""

    recipe: Recipe
    notes: list[str]


class StoppedError(TrainingError):
    """The run was asked to stop, and can go on later."""


def run_id(snapshot: Snapshot, recipe: Recipe, teacher: str = "") -> str:
    """The same data and settings always name the same run."""
    key = json.dumps([snapshot.hash, recipe.plan(), teacher, PROMPT_VERSION], sort_keys=True)
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def stages_of(recipe: Recipe) -> list[Stage]:
    every: list[Stage] = ["sft", "rl"]
    return [stage for stage in every if stage in recipe.mode]


def process_count(recipe: Recipe) -> int:
    return recipe.processes or max(1, gpu_count())


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def create(cls, folder: Path, snapshot: Snapshot, recipe: Recipe) -> "Run":
        save_atomically(folder / "snapshot.jsonl", snapshot.jsonl)
        save_atomically(folder / "scheme.json", snapshot.scheme.model_dump_json().encode())
        save_atomically(folder / "recipe.json", recipe.model_dump_json().encode())
        return cls(folder)

    @property
    def recipe(self) -> Recipe:
        """As it was ordered, less what has been given up for want of memory."""
        return self._reduced.recipe

    @property
    def memory_notes(self) -> list[str]:
        return self._reduced.notes

    @cached_property
    def _reduced(self) -> _Reduced:
        if (path := self.folder / "reduced.json").exists():
            return _Reduced.model_validate_json(path.read_bytes())
        return _Reduced(recipe=Recipe.model_validate_json((self.folder / "recipe.json").read_bytes()), notes=[])

    @property
    def trial(self) -> bool:
        """Whether the run only measures the worst case: every answer has the full length, and every update is made."""
        return (self.folder / "trial").exists()

    @cached_property
    def snapshot(self) -> Snapshot:
        scheme = Scheme.model_validate_json((self.folder / "scheme.json").read_bytes())
        return Snapshot(scheme, (self.folder / "snapshot.jsonl").read_bytes())

    @property
    def stages(self) -> list[Stage]:
        return stages_of(self.recipe)

    @property
    def progress(self) -> Progress:
        try:
            return Progress.model_validate_json((self.folder / "progress.json").read_bytes())
        except OSError:
            return Progress()

    def report(self, progress: Progress) -> None:
        with contextlib.suppress(PermissionError):  # Windows refuses to replace a file while it is being read
            save_atomically(self.folder / "progress.json", progress.model_dump_json().encode())

    @property
    def prepared(self) -> bool:
        return (self.folder / "lessons.json").exists()

    def lessons(self) -> list[Lesson]:
        return _LESSONS.validate_json((self.folder / "lessons.json").read_bytes())

    def finished(self, stage: Stage) -> bool:
        return (self.folder / stage / "log.json").exists()

    def log(self, stage: Stage) -> Log:
        return list(json.loads((self.folder / stage / "log.json").read_bytes()))

    def finish(self, stage: Stage, log: Log) -> None:
        save_atomically(self.folder / stage / "log.json", json.dumps(log).encode())

    def prepare(
        self, teacher: Teacher | Taught | None = None, cache: Path | None = None, stop: threading.Event | None = None
    ) -> None:
        if not self.prepared:
            lessons = make_lessons(self.snapshot, self.recipe, teacher, cache, self.tracing(stop))
            self.save_lessons(lessons)

    def tracing(self, stop: threading.Event | None) -> Callable[[int, int], None]:
        """Reports how many traces are written, and raises once the run is to stop."""

        def report(done: int, total: int) -> None:
            _heed(stop)
            self.report(Progress(stage="traces", done=done, total=total))

        return report

    def save_lessons(self, lessons: list[Lesson]) -> None:
        save_atomically(self.folder / "lessons.json", _LESSONS.dump_json(lessons))

    def train(self, stages: Sequence[Stage] = (), stop: threading.Event | None = None) -> None:
        """Trains in child processes, whose crash harms nothing else and whose end frees the GPU.

        When memory runs out, the stage goes on from its last checkpoint with a smaller group or shorter prompts.
        """
        while left := [stage for stage in stages or self.stages if not self.finished(stage)]:
            killed = _KILLED in self._work(left, stop)
            if (failed := next((stage for stage in left if not self.finished(stage)), None)) is None:
                return
            if (why := self._why_it_ended(killed)) != OUT_OF_MEMORY or not self._reduce(failed, killed):
                raise TrainingError(why)

    def _reduce(self, stage: Stage, killed: bool) -> bool:
        if self.trial or len(self.memory_notes) >= _MOST_REDUCTIONS:
            return False
        if not (smaller := shrink(self.snapshot, self.recipe, self.lessons(), in_rl=stage == "rl")):
            return False
        cause = "was killed, as happens when memory runs out" if killed else "ran out of memory"
        note = f"{stage.upper()} {cause}, and went on with {smaller.change}."
        self._reduced = _Reduced(recipe=smaller.recipe, notes=[*self.memory_notes, note])
        self.save_lessons(smaller.lessons)
        save_atomically(self.folder / "reduced.json", self._reduced.model_dump_json().encode())
        return True

    def _work(self, left: Sequence[Stage], stop: threading.Event | None) -> list[int | None]:
        """The workers' exit codes at the moment when all had ended, or one had failed."""
        require_training_libraries()
        end_leftovers(self.folder)
        for name in ("error.txt", "rendezvous"):
            (self.folder / name).unlink(missing_ok=True)
        processes = process_count(self.recipe)
        command = [sys.executable, "-m", "tagwright_training.worker", str(self.folder.resolve()), *left]
        workers: list[Child] = []
        try:
            for rank in range(processes):
                workers.append(Child(command, self.folder / f"worker-{rank}.log", _place(rank, processes)))
            while None in (codes := [worker.exit_code for worker in workers]) and not any(codes):
                _heed(stop)
                time.sleep(0.2)
        finally:
            for worker in workers:
                worker.end()
        return codes

    def _why_it_ended(self, killed: bool = False) -> str:
        if killed:  # what the other workers then say is only that it has gone
            return OUT_OF_MEMORY
        if (said := self.folder / "error.txt").exists():
            return said.read_text(encoding="utf-8")
        if disk_is_full(self.folder):
            return DISK_FULL
        return (
            "The trainer was killed, or crashed. The current model stays; "
            f"train again to go on from the last checkpoint, or see {self.folder / 'worker-0.log'}."
        )


def _heed(stop: threading.Event | None) -> None:
    if stop and stop.is_set():
        raise StoppedError("Training was stopped; train again to go on from the last checkpoint.")


def _place(rank: int, processes: int) -> dict[str, str]:
    """The variables from which accelerate learns a process's place among the others."""
    if processes == 1:
        return {}
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": processes, "LOCAL_WORLD_SIZE": processes}
    return {"MASTER_ADDR": "127.0.0.1", **{name: str(value) for name, value in place.items()}}
