"""The quick engine: passage embeddings, definitions and words feed a small calibrated model."""

from tagwright_core.engines.quick.engine import QuickEngine
from tagwright_core.engines.quick.settings import QuickSettings
from tagwright_core.engines.quick.uncertainty import doubt

__all__ = ["QuickEngine", "QuickSettings", "doubt"]
