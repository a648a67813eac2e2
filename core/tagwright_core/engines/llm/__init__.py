"""The llm engine: a language model reasons about a paper, then answers every field at once."""

from tagwright_core.engines.llm.engine import LlmEngine
from tagwright_core.engines.llm.settings import Adapter, LlmSettings

__all__ = ["Adapter", "LlmEngine", "LlmSettings"]
