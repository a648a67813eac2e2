"""The process that trains: `python -m tagwright_training.worker FOLDER STAGE...`, started by `Run.train`."""

import gc
import os
import sys
from pathlib import Path
from typing import cast

from tagwright_core.files import save_atomically
from tagwright_training.errors import explain
from tagwright_training.hardware import gpu_count, has_vllm
from tagwright_training.processes import exit_with_parent
from tagwright_training.run import Progress, Run, Stage
from tagwright_training.trial import Gauge


def train_stage(run: Run, stage: Stage) -> None:
    from tagwright_training.rl import train_rl
    from tagwright_training.sft import train_sft
    from tagwright_training.stage import drop_checkpoints

    leader = os.environ.get("RANK", "0") == "0"
    gauge = Gauge() if run.trial and leader else None

    def report(done: int, total: int) -> None:
        if gauge and total:
            gauge.begin_step()
        if leader:
            run.report(Progress(stage=stage, done=done, total=total))

    report(0, 0)
    log = (train_sft if stage == "sft" else train_rl)(run, report)
    if gauge:
        gauge.save(run, stage)
    if leader:
        run.finish(stage, log)
        drop_checkpoints(run.folder / stage)


def _train(run: Run, stages: list[Stage]) -> None:
    import torch

    processes = int(os.environ.get("WORLD_SIZE", "1"))
    if processes > 1 or has_vllm():
        # The processes meet through a file. Left to accelerate or vLLM, torch would listen on every interface.
        rank, backend = int(os.environ.get("RANK", "0")), "nccl" if gpu_count() else "gloo"
        if backend == "nccl":
            torch.cuda.set_device(rank)
        meeting = (run.folder / "rendezvous").as_uri()
        torch.distributed.init_process_group(backend, init_method=meeting, rank=rank, world_size=processes)
    for stage in stages:
        train_stage(run, stage)
        gc.collect()
        torch.cuda.empty_cache()
    if torch.distributed.is_initialized():
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


def main(folder: str, *stages: str) -> None:
    run = Run(Path(folder))
    try:
        _train(run, cast(list[Stage], list(stages)))
    except Exception as error:
        # The first to fail knows why; the others only find it gone.
        if not (run.folder / "error.txt").exists():
            save_atomically(run.folder / "error.txt", explain(error).encode(errors="replace"))
        raise


if __name__ == "__main__":
    exit_with_parent()
    main(*sys.argv[1:])
