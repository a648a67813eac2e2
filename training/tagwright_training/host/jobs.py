"""The queue of training jobs. It is kept on disk, so a restarted host goes on where it stopped."""

import contextlib
import logging
import shutil
import threading
import time
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tagwright_core.engines.llm import LlmEngine
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.reading import Reader
from tagwright_training.adapters import AdapterStore
from tagwright_training.cards import publish
from tagwright_training.errors import OUT_OF_MEMORY, TrainingError, explain
from tagwright_training.hardware import require_training_libraries, unusable_gpu
from tagwright_training.host.messages import Job, Order, TeacherServer
from tagwright_training.host.serving import ModelServer
from tagwright_training.lessons import fit_snapshot, require_data, teacher_warning
from tagwright_training.paid_teaching import teach
from tagwright_training.recipe import PRESETS
from tagwright_training.run import Run, run_id
from tagwright_training.snapshot import Snapshot
from tagwright_training.teachers import EngineTeacher
from tagwright_training.traces import Taught

_log = logging.getLogger(__name__)
_TEACHER: TypeAdapter[TeacherServer | Taught] = TypeAdapter(TeacherServer | Taught)


class Jobs:
    """Runs one job at a time, oldest first."""

    def __init__(self, folder: Path, server: ModelServer, adapters: AdapterStore, reader: Reader) -> None:
        self._folder, self._server, self._adapters, self._reader = folder, server, adapters, reader
        self._jobs: dict[str, Job] = {}
        for path in folder.glob("jobs/*.json"):
            with contextlib.suppress(ValidationError):  # its client will find it unknown, and submit it again
                job = Job.model_validate_json(path.read_bytes())
                self._jobs[job.id] = job
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._current = ""
        self._closed = False
        self._thread = threading.Thread(target=self._work, name="training", daemon=True)
        self._thread.start()

    def accept(self, order: Order) -> Snapshot:
        """The order's training set. Raises TrainingError if this host cannot train on it."""
        snapshot, recipe, settings = Snapshot(order.scheme, order.jsonl.encode()), order.recipe, self._server.settings
        if recipe.base_model != settings.base_model:
            raise TrainingError(
                f"The recipe's base model is '{recipe.base_model}', but the host serves '{settings.base_model}': "
                "set the same base_model on both."
            )
        if recipe.lora.r > settings.max_lora_rank:
            raise TrainingError(
                f"The host could not serve an adapter of rank {recipe.lora.r}: raise max_lora_rank under [host]."
            )
        require_training_libraries()
        if recipe.base_model != PRESETS["cpu"]["base_model"] and (problem := unusable_gpu()):
            raise TrainingError(f"On the host, {problem} To train on its CPU, start it with CUDA_VISIBLE_DEVICES=-1.")
        try:
            require_data(snapshot, recipe)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise TrainingError("The training set is not a snapshot that this release of Tagwright wrote.") from None
        return snapshot

    def submit(self, order: Order) -> Job:
        """Safe to repeat. A job that failed or was cancelled goes on from its last checkpoint."""
        snapshot, recipe = self.accept(order), order.recipe
        if isinstance(order.teacher, Taught):
            teacher, written = order.teacher.teacher, "".join(each.completion for each in order.teacher.traces.values())
        else:
            teacher, written = order.teacher.llm.model if order.teacher else recipe.base_model, ""
        job_id = run_id(snapshot, recipe, teacher + written)
        with self._changed:
            known = self._jobs.get(job_id)
            if not known or (known.over and known.version_id not in self._adapters):
                if known and known.message == OUT_OF_MEMORY:  # or it would go on with the shortest prompts
                    shutil.rmtree(self._run(job_id).folder, ignore_errors=True)
                run = Run.create(self._run(job_id).folder, snapshot, recipe)
                if order.teacher:
                    save_atomically(run.folder / "teacher.json", order.teacher.model_dump_json().encode())
                job = Job(id=job_id, state="queued", submitted=time.time(), teacher=teacher)
                self._save(job)
                self._jobs[job_id] = job
                self._changed.notify_all()
        return self.get(job_id)

    def get(self, job_id: str) -> Job:
        if not (job := self._jobs.get(job_id)):
            raise TrainingError(f"The host knows no job {job_id[:40]!r}: start the training again.")
        return job.model_copy(update={"progress": self._run(job_id).progress}) if job.state == "running" else job

    def pending(self) -> list[Job]:
        with self._changed:
            jobs = [self.get(job.id) for job in self._jobs.values() if not job.over]
        return sorted(jobs, key=lambda job: job.submitted)

    def cancel(self, job_id: str) -> Job:
        with self._changed:
            if job_id == self._current:
                self._stop.set()
            elif not self.get(job_id).over:
                self._update(job_id, state="cancelled")
        return self.get(job_id)

    def stop(self) -> None:
        """The job under way stays on disk as running, for the next start."""
        with self._changed:
            self._closed = True
            self._stop.set()
            self._changed.notify_all()

    def join(self) -> None:
        self._thread.join(timeout=60)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self.pending())
                if self._closed:
                    return
                job = self.pending()[0]
                self._current = job.id
                self._stop.clear()
                self._update(job.id, state="running")
            was_serving = self._server.state != "idle"
            try:
                outcome = {"state": "finished", "version_id": self._train(job)}
            except Exception as error:  # whatever one job provokes, the host goes on
                if not isinstance(error, TagwrightError):
                    _log.exception("Training job %s failed.", job.id)
                outcome = {"state": "cancelled" if self._stop.is_set() else "failed", "message": explain(error)}
            with self._changed:
                if self._closed and outcome["state"] != "finished":
                    return
                self._current = ""
                self._update(job.id, **outcome)
                if outcome["state"] == "finished":
                    self._tidy()
            if was_serving and not self.pending():
                with contextlib.suppress(TagwrightError, OSError):  # the next request reports it
                    self._server.start()

    def _train(self, job: Job) -> str:
        run = self._run(job.id)
        if not run.prepared:
            run.prepare(self._teacher(job, run), self._folder / "traces", self._stop)
        if warning := teacher_warning(run.lessons()):
            _log.warning("%s", warning)  # now, since the training may take hours
        with self._server.lent():
            self._reader.close()  # docling's models hold GPU memory too
            run.train(stop=self._stop)
        return publish(run, self._adapters, job.teacher).id

    def _teacher(self, job: Job, run: Run) -> EngineTeacher | Taught | None:
        """The base model, or else the traces of another: sent with the order, or fetched from its server now."""
        if not (path := run.folder / "teacher.json").exists():
            return EngineTeacher(job.teacher, self._server.base_engine)
        if isinstance(given := _TEACHER.validate_json(path.read_bytes()), Taught):
            return given
        if "sft" not in run.stages:
            return None
        engine = LlmEngine(given.llm, given.api_key)
        try:
            teacher = EngineTeacher(job.teacher, lambda: contextlib.nullcontext(engine))
            fitted = fit_snapshot(run.snapshot, run.recipe)
            return teach(fitted, run.recipe.traces, teacher, self._folder / "traces", run.tracing(self._stop))
        finally:
            engine.release()

    def _update(self, job_id: str, **changes: str) -> None:
        job = self._jobs[job_id] = self._jobs[job_id].model_copy(update=changes)
        with contextlib.suppress(OSError):  # on a full disk, the client must still hear what happened
            if job.over:
                (self._run(job_id).folder / "teacher.json").unlink(missing_ok=True)  # it holds a key
            self._save(job)

    def _save(self, job: Job) -> None:
        save_atomically(self._folder / "jobs" / f"{job.id}.json", job.model_dump_json().encode())

    def _tidy(self) -> None:
        """Clients keep their own adapters, and send one again if it is needed here."""
        for job in self._jobs.values():
            if job.over:
                shutil.rmtree(self._run(job.id).folder, ignore_errors=True)
        with contextlib.suppress(OSError, TagwrightError):
            by_use = sorted(self._adapters.ids(), key=lambda name: (self._adapters.folder / name).stat().st_mtime)
            for version_id in by_use[: -self._server.settings.kept_adapters]:
                self._adapters.remove(version_id)

    def _run(self, job_id: str) -> Run:
        return Run(self._folder / "runs" / job_id)
