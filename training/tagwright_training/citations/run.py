"""From CORWA's training set to a tagger in the store, and whether it replaces the current one."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version as installed
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tagwright_core.citations.scores import TaggerScores
from tagwright_core.citations.tagging import Labelled, Paragraph
from tagwright_core.citations.tokens import INPUT_VERSION, Windower
from tagwright_core.citations.versions import CARD, FILES, TaggerCard, TaggerError, TaggerStore, TaggerVersion
from tagwright_core.errors import MissingExtraError
from tagwright_core.files import file_hash, save_atomically
from tagwright_training.citations.recipe import TaggerRecipe
from tagwright_training.errors import TrainingError

if TYPE_CHECKING:
    from tagwright_training.citations.network import JointNetwork

_VALIDATION_ONE_IN = 10
_LIBRARIES = ("torch", "transformers", "onnx", "onnxscript")
_SELF_TRAINING_PACE = 0.25  # of the epochs and of the learning rates: the round refines a trained network


@dataclass(frozen=True)
class Outcome:
    tagger: str
    folder: Path
    validation: TaggerScores
    promoted: bool
    reason: str


def require_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise MissingExtraError("Training the citation tagger", "train")


def divide(labelled: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """Training and validation paragraphs. A paper's id alone decides, so no tagger ever learns from the second."""
    parts: tuple[list[Labelled], list[Labelled]] = ([], [])
    for each in labelled:
        parts[int(_digest(each.paper_id), 16) % _VALIDATION_ONE_IN == 0].append(each)
    if not all(parts):
        raise TrainingError("The data has too few papers to keep some aside for validation.")
    return parts


def gate(store: TaggerStore, candidate: TaggerVersion, validation: Sequence[Labelled]) -> Outcome:
    """Promotes the candidate unless its mean score is below the current tagger's on the same tokens."""
    scores, promoted = candidate.card.validation, True
    try:
        current = store.current()
        rival = current.open().score(validation, tokens_of=candidate.open())
    except TaggerError:
        reason = "There was no usable tagger before it."
    else:
        promoted = scores.mean >= rival.mean
        reason = f"Its mean score is {scores.mean:.4f}, against {rival.mean:.4f} for tagger {current.id}."
    if promoted:
        store.use(candidate)
    return Outcome(candidate.id, candidate.folder, scores, promoted, reason)


class TaggerRun:
    """Its checkpoints are filed under the data and the recipe, so the same call takes up an interrupted one."""

    def __init__(
        self,
        labelled: Sequence[Labelled],
        recipe: TaggerRecipe,
        store: TaggerStore,
        checkpoints: Path,
        progress: Callable[[int, int], object] = lambda *_: None,
        report: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._train, self._validation = divide(labelled)
        self._recipe, self._store, self._progress, self._report = recipe, store, progress, report
        self._data_hash = _digest(list(labelled))
        self._folder = checkpoints / _digest((self._data_hash, recipe, INPUT_VERSION))

    def train(self, unlabelled: Sequence[Paragraph] = ()) -> list[Outcome]:
        """With unlabelled paragraphs, a second tagger goes on from the first, and meets the gate in its turn."""
        from tagwright_training.citations.network import as_tagger, load_network

        network, windower = load_network(self._recipe.encoder, self._recipe.seed)
        outcomes = [self._stage(network, windower, self._recipe, [])]
        if unlabelled:
            teacher = as_tagger(network, windower)
            taught = [Labelled("", paragraph, teacher.tag(paragraph)) for paragraph in unlabelled]
            self._report(f"Self-training with {len(taught)} more paragraphs, as the first tagger labels them.")
            slower = {name: _SELF_TRAINING_PACE * getattr(self._recipe, name) for name in ("encoder_rate", "head_rate")}
            epochs = max(1, round(_SELF_TRAINING_PACE * self._recipe.epochs))
            outcomes.append(
                self._stage(network, windower, self._recipe.model_copy(update={**slower, "epochs": epochs}), taught)
            )
        shutil.rmtree(self._folder, ignore_errors=True)
        return outcomes

    def _stage(
        self, network: "JointNetwork", windower: Windower, recipe: TaggerRecipe, taught: list[Labelled]
    ) -> Outcome:
        import torch

        from tagwright_training.citations.fitting import fit
        from tagwright_training.citations.network import as_tagger

        def after_epoch(epoch: int) -> None:
            scores = as_tagger(network, windower).score(self._validation)
            self._report(f"Epoch {epoch} of {recipe.epochs}, on validation papers: {scores}.")

        folder = self._folder / _digest([each.paragraph for each in taught])
        network.to("cuda" if torch.cuda.is_available() else "cpu")
        checkpoint = folder / "checkpoint.safetensors"
        fit(network, windower, [*self._train, *taught], recipe, checkpoint, self._progress, after_epoch)
        if not (folder / CARD).exists():
            self._publish(network.cpu(), windower, folder, len(taught))
        return gate(self._store, self._store.add(folder), self._validation)

    def _publish(self, network: "JointNetwork", windower: Windower, folder: Path, unlabelled: int) -> None:
        from tagwright_training.citations.export import export

        exported = export(network, windower, folder)
        card = TaggerCard(
            created=datetime.now(UTC),
            encoder=self._recipe.encoder,
            recipe=self._recipe.model_dump(exclude={"encoder"}),
            input_version=INPUT_VERSION,
            most_tokens=windower.most_tokens,
            data_hash=self._data_hash,
            paragraphs={"train": len(self._train), "validation": len(self._validation), "unlabelled": unlabelled},
            validation=exported.score(self._validation),
            libraries={name: installed(name) for name in _LIBRARIES},
            checksums={name: file_hash(folder / name) for name in FILES},
        )
        save_atomically(folder / CARD, card.model_dump_json(indent=1).encode())


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:16]
