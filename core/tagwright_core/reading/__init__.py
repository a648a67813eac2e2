"""Reading files into papers. Importing this is cheap: the parsers load in a worker process."""

from tagwright_core.reading.reader import Reader
from tagwright_core.reading.settings import ReadingSettings

__all__ = ["Reader", "ReadingSettings"]
