"""Tagging paragraphs with a trained network."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tagwright_core.citations.decoding import decode
from tagwright_core.citations.scores import TaggerScores, score
from tagwright_core.citations.tagging import Labelled, Paragraph, Tagging
from tagwright_core.citations.tokens import Window, Windower
from tagwright_core.metrics import Floats

NETWORK = "model.onnx"
TOKENIZER = "tokenizer.json"
INPUTS = ("ids", "hints", "members")  # attributes of a window
OUTPUTS = ("discourse", "spans", "types")


class Tagger:
    def __init__(self, windower: Windower, run: Callable[[Window], Sequence[Floats]]) -> None:
        """`run` gives the log-probabilities of `OUTPUTS` for one window."""
        self.windower = windower
        self.run = run

    def tag(self, paragraph: Paragraph) -> Tagging:
        parts = []
        for window in self.windower.windows(paragraph):
            discourse, spans, types = self.run(window)
            parts.append((window.offsets[window.is_text], discourse, spans[window.is_text], types[window.is_text]))
        return decode(*map(np.concatenate, zip(*parts, strict=True)))

    def score(self, labelled: Sequence[Labelled], tokens_of: "Tagger | None" = None) -> TaggerScores:
        """Two taggers' scores compare only if they count the same tokens."""
        return score(labelled, [self.tag(each.paragraph) for each in labelled], (tokens_of or self).windower)


def open_tagger(folder: Path, most_tokens: int, threads: int = 0) -> Tagger:
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    session = onnxruntime.InferenceSession(str(folder / NETWORK), options, providers=["CPUExecutionProvider"])

    def run(window: Window) -> list[Floats]:
        return [each[0] for each in session.run(OUTPUTS, {name: getattr(window, name)[None] for name in INPUTS})]

    return Tagger(Windower(Tokenizer.from_file(str(folder / TOKENIZER)), most_tokens), run)
