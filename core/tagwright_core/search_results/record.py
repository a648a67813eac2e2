"""One result of a search."""

from dataclasses import dataclass

from tagwright_core.citations.works import Work


@dataclass(frozen=True)
class Record:
    title: str
    abstract: str = ""
    authors: tuple[str, ...] = ()  # each as "Surname, given names"
    year: str = ""
    journal: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
    pmid: str = ""
    url: str = ""
    keywords: tuple[str, ...] = ()
    kind: str = ""  # its type in RIS, such as JOUR
    accession: str = ""  # its number in the database that it came from
    source: str = ""  # that database

    @property
    def surnames(self) -> tuple[str, ...]:
        return tuple(author.partition(",")[0] for author in self.authors)

    @property
    def byline(self) -> str:
        """As in "Lee et al., 2019. Sleep"."""
        return ". ".join(filter(None, [self.work("").label if self.authors else self.year, self.journal]))

    def work(self, key: str) -> Work:
        return Work(key, self.title, self.surnames, self.year, self.doi)
