"""Turning text into vectors with an ONNX encoder, once: the results are kept on disk."""

import hashlib
import io
import json
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from tagwright_core.engines.quick.settings import QuickSettings
from tagwright_core.errors import EngineError
from tagwright_core.files import file_hash, save_atomically

Floats = npt.NDArray[np.floating[Any]]

_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 128
_BATCH_TOKENS = 512  # small batches stay in the processor's cache and need little padding
_BATCH_TEXTS = 16  # more short ones would differ so much in length that padding would be a tenth of the work
_UNRELATED = (
    "The soil samples were dried for two days.",
    "Voters in coastal towns distrust the tax.",
    "A compiler can unroll this loop.",
    "Her later poems return to the theme of exile.",
    "The telescope resolved a faint companion star.",
    "Pupils who slept longer read more fluently.",
)


class Encoder:
    def __init__(self, cache_dir: Path, settings: QuickSettings) -> None:
        self._cache_dir = cache_dir
        self._settings = settings
        self._loaded: tuple[Any, Any] | None = None
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector per text.

        The texts are cached as a group, because a quantised network's output depends a little on the rest of a batch.
        """
        path = self._path(texts)
        if (vectors := _load(path, len(texts))) is None:
            with self._lock:
                if (vectors := _load(path, len(texts))) is None:
                    _save(path, vectors := self.compute(texts))
        return vectors.astype(np.float32)

    def compute(self, texts: Sequence[str]) -> Floats:
        """The vectors as the cache holds them, without looking there."""
        return self._run(texts).astype(np.float16)

    def has(self, texts: Sequence[str]) -> bool:
        return self._path(texts).exists()

    def keep(self, texts: Sequence[str], vectors: Floats) -> None:
        _save(self._path(texts), vectors)

    @cached_property
    def baseline_similarity(self) -> float:
        """The similarity that this model gives to unrelated texts, beyond the little that MiniLM gives."""
        vectors = self.embed(_UNRELATED)
        return max(0.0, float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()) - 0.1)

    def release(self) -> None:
        with self._lock:
            self._loaded = None

    @cached_property
    def _files(self) -> tuple[Path, Path]:
        return _model_files(self._settings.model)

    @cached_property
    def identity(self) -> str:
        return hashlib.sha256(("".join(map(file_hash, self._files)) + str(_MOST_TOKENS)).encode()).hexdigest()[:16]

    def _path(self, texts: Sequence[str]) -> Path:
        key = hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()[:32]
        return self._cache_dir / "embeddings" / self.identity / key[:2] / f"{key}.npy"

    def _run(self, texts: Sequence[str]) -> Floats:
        try:
            tokenizer, session = self._loaded = self._loaded or self._open()
            # A broken PDF can hold lone surrogates, which the tokenizer refuses.
            tokens = [tokenizer.encode(text.encode(errors="replace").decode()).ids for text in texts]
            vectors: dict[int, Floats] = {}
            for batch in _batches(tokens):
                vectors.update(zip(batch, _forward(session, [tokens[index] for index in batch]), strict=True))
        except Exception as error:  # neither library's errors have a narrower base
            raise EngineError(
                f"The model '{self._settings.model}' does not run as an ONNX text encoder ({_first_line(error)}): "
                "set `model` under [quick] to one that does."
            ) from error
        return np.stack([vectors[index] for index in range(len(texts))])

    def _open(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        network, vocabulary = self._files
        tokenizer = Tokenizer.from_file(str(vocabulary))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MOST_TOKENS)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._settings.threads
        options.log_severity_level = 4
        # Idle threads that spin would take the core that reads the next PDF.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return tokenizer, onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def softmax(logits: Floats) -> Floats:
    """Along the last axis. SciPy's spends most of its time on checks, when the arrays are as small as ours."""
    odds: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def _batches(tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(tokens)), key=lambda index: len(tokens[index])):
        if len(batch) == _BATCH_TEXTS or (batch and (len(batch) + 1) * len(tokens[index]) > _BATCH_TOKENS):
            yield batch
            batch = []
        batch.append(index)
    yield batch


def _forward(session: Any, tokens: Sequence[Sequence[int]]) -> Floats:
    ids = np.zeros((len(tokens), max(map(len, tokens))), dtype=np.int64)
    mask = np.zeros_like(ids)
    for row, each in enumerate(tokens):
        ids[row, : len(each)] = each
        mask[row, : len(each)] = 1
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]
    return unit(states if states.ndim == 2 else np.einsum("btd,bt->bd", states, mask.astype(states.dtype)))


def _load(path: Path, rows: int) -> Floats | None:
    try:
        vectors: Floats = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return None
    return vectors if vectors.ndim == 2 and len(vectors) == rows else None


def _save(path: Path, vectors: Floats) -> None:
    content = io.BytesIO()
    np.save(content, vectors, allow_pickle=False)
    try:
        save_atomically(path, content.getvalue())
    except OSError as error:
        raise EngineError(
            f"Cannot write to the cache at {path.parent} ({error.strerror}): check its permissions and free space."
        ) from error


def _model_files(model: str) -> tuple[Path, Path]:
    if (folder := Path(model).expanduser()).is_dir():
        network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
        if network is None or not (folder / _TOKENIZER).is_file():
            raise EngineError(f"The folder '{model}' is not an encoder: it needs model.onnx and {_TOKENIZER}.")
        return network, folder / _TOKENIZER
    try:
        return _cached_files(model) or _download(model)
    except Exception as error:  # the hub's client also lets its HTTP library's errors through
        raise EngineError(
            f"The model '{model}' cannot be downloaded ({_first_line(error)}): "
            "check the network and the name, or set `model` under [quick] to a folder that holds it."
        ) from error


def _cached_files(model: str) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    networks = (try_to_load_from_cache(model, name) for name in _NETWORKS)
    network = next((path for path in networks if isinstance(path, str)), None)
    vocabulary = try_to_load_from_cache(model, _TOKENIZER)
    return (Path(network), Path(vocabulary)) if network and isinstance(vocabulary, str) else None


def _download(model: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    vocabulary = hf_hub_download(model, _TOKENIZER)
    for name in _NETWORKS:
        try:
            return Path(hf_hub_download(model, name)), Path(vocabulary)
        except RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError("it has no ONNX file")


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0][:160].rstrip(".")
