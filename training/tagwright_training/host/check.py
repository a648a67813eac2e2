"""Trying this machine in a few minutes, before a night is spent on it."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib.metadata import version as installed
from pathlib import Path
from typing import Literal

import psutil
from filelock import FileLock, Timeout
from pydantic import BaseModel

from tagwright_core.engines.base import Failure
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.errors import TagwrightError
from tagwright_core.reading import ReadingSettings
from tagwright_training import hardware
from tagwright_training.adapters import AdapterStore
from tagwright_training.cards import publish
from tagwright_training.errors import OUT_OF_MEMORY, HostError
from tagwright_training.host.settings import HostSettings
from tagwright_training.lessons import fit_snapshot
from tagwright_training.recipe import Recipe
from tagwright_training.run import Run, Stage, process_count, stages_of
from tagwright_training.shrinking import longest_prompt
from tagwright_training.steps import all_steps
from tagwright_training.trainer import Trainer
from tagwright_training.trial import SCHEME, Cost, measure, trial_run

GB = 2**30
# What each preset is meant for, largest first. A card shows a little less than its nominal size.
_LEAST_MEMORY = {"paper": 75 * GB, "24gb": 22 * GB, "cpu": 0}
_LEAST_SERVING = GB // 8  # a model server on the GPU takes more than this
_BRIEF = LlmSettings(max_tokens=64, samples=1, retries=0)


class Finding(BaseModel):
    step: Literal["gpu", "sft", "rl", "serving", "reading"]
    outcome: Literal["ok", "failed", "skipped"]
    message: str


class Report(BaseModel):
    passed: bool
    findings: list[Finding]
    costs: dict[Stage, Cost]
    memory_bytes: int  # of the smallest GPU, or without one of the machine
    papers: int
    hours: float | None  # of SFT and RL on so many papers, if each fills the prompt
    preset: str  # the largest that fits
    summary: list[str]


class _Skipped(Exception):
    """The step cannot be tried, for a reason that is not its own."""


@dataclass
class HostCheck:
    folder: Path  # the host's own; the check keeps its logs in `check` there
    preset: str
    recipe: Recipe
    needs_gpu: bool
    settings: HostSettings
    reading: ReadingSettings
    pdf: Path
    papers: int
    show: Callable[[Finding], None]
    _findings: list[Finding] = field(default_factory=list, init=False)
    _costs: dict[Stage, Cost] = field(default_factory=dict, init=False)
    _gpus: list[hardware.Gpu] = field(default_factory=list, init=False)
    _too_large: bool = field(default=False, init=False)

    def run(self) -> Report:
        """Takes the host's lock, since the check needs the whole GPU."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            lock = FileLock(self.folder / "lock").acquire(timeout=0)
        except Timeout:
            raise HostError("A host is running here and holds the GPU: stop it, or the service, first.") from None
        with lock:
            shutil.rmtree(self._work, ignore_errors=True)
            self._step("gpu", self._try_gpu)
            for stage in stages_of(self.recipe):
                self._step(stage, partial(self._try_stage, stage))
            settings = self.settings.model_copy(update={"base_model": self.recipe.base_model})
            layout = self.reading.model_copy(update={"pipeline": "layout"})
            with Trainer.local(self._work / "host", settings, layout) as trainer:
                self._step("serving", partial(self._try_serving, trainer))
                self._step("reading", partial(self._try_reading, trainer))  # beside the server, as in use
            for path in [*self._work.rglob("*.safetensors"), *self._work.rglob("*.pt")]:
                path.unlink()
        return self._report()

    @property
    def _work(self) -> Path:
        return self.folder / "check"

    @cached_property
    def _run(self) -> Run:
        return trial_run(self._work / "run", self.recipe)

    def _step(self, step: str, attempt: Callable[[], str]) -> None:
        try:
            outcome, message = "ok", attempt()
        except _Skipped as why:
            outcome, message = "skipped", str(why)
        except TagwrightError as error:
            outcome, message = "failed", str(error)
        self._findings.append(Finding.model_validate({"step": step, "outcome": outcome, "message": message}))
        self.show(self._findings[-1])

    def _require_gpu_step(self) -> None:
        if self._findings[0].outcome != "ok":
            raise _Skipped("Not tried until that is mended.")

    def _try_gpu(self) -> str:
        hardware.require_training_libraries()
        if problem := hardware.unusable_gpu():
            raise TagwrightError(problem)
        self._gpus = hardware.working_gpus()
        if self.settings.vllm_command:
            server = "vLLM serves, from vllm_command."
        elif hardware.has_vllm():
            server = f"vLLM {installed('vllm')} serves."
        else:
            server = "Without vLLM, transformers serves, a paper at a time."
        if self._gpus:
            cards = ", ".join(f"{gpu.name} ({gpu.memory_bytes / GB:.0f} GB)" for gpu in self._gpus)
            driver = "".join(f", with driver {each.driver}" for each in hardware.listed_gpus()[:1])
            return f"torch {installed('torch')} computes on {cards}{driver}. {server}"
        if self.needs_gpu:
            raise TagwrightError(f"This machine has no NVIDIA GPU, which the preset '{self.preset}' needs.")
        return f"There is none, so torch {installed('torch')} uses the processor. {server}"

    def _try_stage(self, stage: Stage) -> str:
        self._require_gpu_step()
        if any(each.outcome == "failed" for each in self._findings):
            raise _Skipped("It starts from SFT's adapter.")
        run, rl = self._run, self.recipe.rl
        answers = f" with {rl.num_generations} answers of {rl.max_completion_tokens:,}" if stage == "rl" else ""
        step = f"A step at {longest_prompt(self.recipe.base_model, run.lessons()):,} tokens{answers}"
        try:
            cost = self._costs[stage] = measure(run, stage)
        except TagwrightError as error:
            self._too_large = str(error) == OUT_OF_MEMORY
            why = "ran out of memory." if self._too_large else f"failed. {error}"
            raise TagwrightError(f"{step} {why} Its log is {run.folder / 'worker-0.log'}.") from None
        return f"{step} took {cost.step_seconds:.0f} s and {cost.peak_bytes / GB:.1f} GB."

    def _try_serving(self, trainer: Trainer) -> str:
        """With the trial's adapter and a paper of the full length. If training failed, with the base model."""
        self._require_gpu_step()
        run = self._run
        version = publish(run, AdapterStore(self._work / "models")) if self._trained else None
        paper = fit_snapshot(run.snapshot, self.recipe).entries()[0].example.paper
        used, began = _gpu_memory_used(), time.monotonic()
        (result,) = trainer.engine(SCHEME, version, _BRIEF).code([paper], SCHEME)
        who = "the new adapter" if version else "the base model"
        if isinstance(result, Failure):
            raise TagwrightError(f"The model server started, but {who} gave no answer. {result.message}")
        taken = _gpu_memory_used() - used
        if self._gpus and any(each.memory_bytes for each in hardware.listed_gpus()) and taken < _LEAST_SERVING:
            raise TagwrightError("The model server answers, but not from the GPU: install a CUDA build of vLLM.")
        server = "vLLM" if trainer.status().server == "vllm" else "transformers"
        memory = f", and takes {taken / GB:.1f} GB of the GPU" if taken >= _LEAST_SERVING else ""
        return f"{server} started, loaded {who} and answered in {time.monotonic() - began:.0f} s{memory}."

    def _try_reading(self, trainer: Trainer) -> str:
        if self.reading.pipeline == "rules":
            raise _Skipped("[reading] asks for the rules, which need no model.")
        paper = trainer.read(self.pdf)
        if paper.source != "layout":
            why = " ".join(paper.warnings) or f"{self.pdf.name} is not a PDF."
            raise TagwrightError(
                f"docling's layout pipeline did not read the PDF, so the rules would read papers. {why}"
            )
        return f"docling's layout pipeline read {self.pdf.name}."

    @property
    def _trained(self) -> bool:
        return len(self._costs) == len(stages_of(self.recipe))

    def _report(self) -> Report:
        memory = min((gpu.memory_bytes for gpu in self._gpus), default=psutil.virtual_memory().total)
        hours, preset, summary = None, self._preset_that_fits(), list[str]()
        if self._trained:
            processes = process_count(self.recipe)
            steps = {stage: all_steps(getattr(self.recipe, stage), self.papers, processes) for stage in self._costs}
            hours = sum(steps[stage] * cost.step_seconds for stage, cost in self._costs.items()) / 3600
            peak = max(cost.peak_bytes for cost in self._costs.values())
            counts = " and ".join(f"{steps[stage]} of {stage.upper()}" for stage in self._costs)
            summary += [
                f"Peak memory: {peak / GB:.1f} of {memory / GB:.0f} GB.",
                f"On {self.papers} papers of that length, the steps ({counts}) would take about {hours:.1f} hours. "
                "Writing traces, sampling again and scoring add to that.",
                f"The preset '{self.preset}' fits, as it is set here.",
            ]
        if preset == self.preset and self._too_large:
            summary.append("No preset is smaller: lower max_prompt_tokens under [training.recipe].")
        elif preset != self.preset:
            summary.append(
                f"By its memory this machine suits the preset '{preset}'. To try that, add --preset {preset}."
            )
        return Report(
            passed=all(each.outcome != "failed" for each in self._findings),
            findings=self._findings,
            costs=self._costs,
            memory_bytes=memory,
            papers=self.papers,
            hours=hours,
            preset=preset,
            summary=summary,
        )

    def _preset_that_fits(self) -> str:
        """What was tried counts before what a preset is meant for."""
        memory = min((gpu.memory_bytes for gpu in self._gpus or hardware.listed_gpus()), default=0)
        names = list(_LEAST_MEMORY)
        if self._too_large:
            names = names[names.index(self.preset) + 1 :] or names[-1:]
        return next(name for name in names if memory >= _LEAST_MEMORY[name] or (self._trained and name == self.preset))


def _gpu_memory_used() -> int:
    return sum(each.used_bytes for each in hardware.listed_gpus())
