"""Writing a trained network as ONNX, which the base install runs."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch

from tagwright_core.citations.tagger import INPUTS, NETWORK, OUTPUTS, TOKENIZER, Tagger, open_tagger
from tagwright_core.citations.tagging import Paragraph, Stretch
from tagwright_core.citations.tokens import Windower
from tagwright_training.citations.network import JointNetwork, as_tagger, inputs
from tagwright_training.errors import TrainingError

_SAMPLE = "Maps help. Lee (2019) drew one. Others did so too [1, 2]."
_TRACED = Paragraph(_SAMPLE, (Stretch(0, 10), Stretch(11, 31), Stretch(32, len(_SAMPLE))))
_CHECKED = Paragraph(_SAMPLE, (Stretch(11, 31),))


def export(network: JointNetwork, windower: Windower, folder: Path) -> Tagger:
    tokens, sentences = torch.export.Dim.DYNAMIC, torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(inputs(network, windower.windows(_TRACED)[:1])[: len(INPUTS)]),
            folder / NETWORK,
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=({1: tokens}, {1: tokens}, {1: sentences, 2: tokens}),
            external_data=False,
            verbose=False,
        )
    windower.tokenizer.save(str(folder / TOKENIZER))
    exported, window = open_tagger(folder, windower.most_tokens), windower.windows(_CHECKED)[0]
    answers = zip(as_tagger(network, windower).run(window), exported.run(window), strict=True)
    if not all(np.allclose(one, other, atol=0.01) for one, other in answers):
        raise TrainingError("This encoder gives other answers once it is exported to ONNX; choose another.")
    return exported
