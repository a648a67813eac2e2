"""The settings of a tagger's training."""

from pydantic import BaseModel, ConfigDict, Field


class TaggerRecipe(BaseModel):
    """The defaults are the paper's (table 5)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    encoder: str = "allenai/scibert_scivocab_uncased"
    epochs: int = Field(default=15, ge=1)
    encoder_rate: float = Field(default=1e-5, gt=0)
    head_rate: float = Field(default=5e-6, gt=0)
    tokens_per_step: int = Field(default=1700, ge=1)  # about the paper's ten paragraphs
    frozen_words: bool = False  # leaves the word embeddings as they are
    discourse_weight: float = 1
    span_weight: float = 1.75
    type_weight: float = 3
    seed: int = 0


PRESETS = {
    "paper": TaggerRecipe(),
    "cpu": TaggerRecipe(
        encoder="sentence-transformers/all-MiniLM-L6-v2",
        epochs=4,
        encoder_rate=2e-4,
        head_rate=1e-3,
        tokens_per_step=640,
        frozen_words=True,
    ),
}
