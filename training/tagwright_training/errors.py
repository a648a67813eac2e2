"""What can go wrong in training and on the host."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from tagwright_core.errors import EngineError, TagwrightError


class TrainingError(TagwrightError):
    """A run cannot start or did not finish. The model in use is untouched."""


class TeacherStoppedError(TrainingError):
    """The teacher is asked no more, and the training goes on without it."""


class AdapterError(TagwrightError):
    """An adapter is damaged, or was made for something else."""


class HostError(EngineError):
    """The host refused a request."""


class HostAwayError(HostError):
    """The host cannot be reached for now. Its jobs go on, so ask again later."""


STAYS = " The current model stays."
DISK_FULL = "The disk is full. Free some space and try again; the current model stays."
OUT_OF_MEMORY = (
    "Training ran out of memory. Use a smaller preset or base model: "
    "`tagwright host check` names one that fits. The current model stays."
)
# torch and vLLM have no error type that covers every case.
_SHORT_OF_MEMORY = (
    "out of memory",
    "allocate memory",
    "cublas_status_alloc_failed",
    "no available memory",
    "larger than the available kv cache",
    "less than desired gpu memory utilization",
)


def short_of_memory(said: str) -> bool:
    return any(sign in said.lower() for sign in _SHORT_OF_MEMORY)


def explain(error: BaseException) -> str:
    """One line for the user. torch and safetensors have no error types for these causes, only wording."""
    if isinstance(error, TagwrightError):
        return str(error)
    cause: BaseException | None = error
    while cause is not None:
        text = str(cause).lower()
        if isinstance(cause, MemoryError) or short_of_memory(text):
            return OUT_OF_MEMORY
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT):
            return DISK_FULL
        if any(sign in text for sign in ("no space left", "not enough space", "file write failed", "unexpected pos")):
            return DISK_FULL
        cause = cause.__cause__ or cause.__context__
    return f"Training failed ({type(error).__name__}: {first_line(error)}); the current model stays."


@contextmanager
def reporting_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if explain(error) == DISK_FULL:
            raise TrainingError(DISK_FULL) from error
        raise


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300]
