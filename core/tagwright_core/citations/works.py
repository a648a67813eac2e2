"""An item of the library, as far as a reference list would name it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Work:
    key: str
    title: str
    surnames: tuple[str, ...] = ()  # a folder of PDFs knows neither authors nor years
    year: str = ""
    doi: str = ""

    @property
    def label(self) -> str:
        """As in "Lee and Park, 2019", or else the title."""
        if not self.surnames:
            return f"“{self.title}”"
        authors = f"{self.surnames[0]} et al." if len(self.surnames) > 2 else " and ".join(self.surnames)
        return f"{authors}, {self.year or 'n.d.'}"
