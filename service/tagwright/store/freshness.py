"""What each paper's suggestions were made from, by which the stale ones are found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, cast

from tagwright.store.database import Database

Maker = Literal["quick", "connected", "away", "failed", ""]
"""Who made a coding, where that decides whether it is replaced: the quick engine, the connected language model, or the
quick engine standing in for a model that was `away` or had `failed` on that paper."""


@dataclass(frozen=True)
class Basis:
    """The same basis would give the same answer. A coding stores it as text."""

    maker: Maker
    digest: str  # of all that the engine knew

    def __str__(self) -> str:
        return f"{self.maker}:{self.digest}" if self.maker else self.digest

    @classmethod
    def parse(cls, text: str) -> Self:
        maker, _, digest = text.rpartition(":")
        return cls(cast(Maker, maker), digest)

    @property
    def by_quick_engine(self) -> bool:
        return self.maker in ("quick", "away", "failed")


_CODED = "FROM papers JOIN codings ON codings.id = coding_id"
_UNTOUCHED = f"{_CODED} WHERE review_id = ? AND present AND NOT begun"


def of_paper(db: Database, paper_id: int) -> Basis | None:
    row = db.execute(f"SELECT basis {_CODED} WHERE papers.id = ?", paper_id).fetchone()
    return Basis.parse(row[0]) if row else None


def untouched(db: Database, review_id: int) -> dict[int, Basis]:
    """By id, the papers with suggestions that nobody has begun."""
    rows = db.execute(f"SELECT papers.id, basis {_UNTOUCHED}", review_id)
    return {paper_id: Basis.parse(basis) for paper_id, basis in rows}


def made_by(db: Database, review_id: int, maker: Maker) -> list[int]:
    sql = f"SELECT papers.id {_UNTOUCHED} AND basis LIKE ? ORDER BY papers.id"
    return [paper_id for (paper_id,) in db.execute(sql, review_id, f"{maker}:%")]


def stood_in(db: Database, review_id: int) -> int:
    """How many untouched papers the quick engine coded in a language model's place."""
    return len(made_by(db, review_id, "away")) + len(made_by(db, review_id, "failed"))


def make_stale(db: Database, review_id: int, maker: Maker) -> None:
    """Lets any engine replace this maker's suggestions on untouched papers."""
    sql = f"UPDATE codings SET basis = '' WHERE id IN (SELECT coding_id {_UNTOUCHED} AND basis LIKE ?)"
    db.execute(sql, review_id, f"{maker}:%")


class Decided(NamedTuple):
    """A paper that people have worked on. While these stay the same, and its review does, so does what it teaches."""

    id: int
    held_out: bool
    coding_id: int | None
    uncoded_text: str | None
    tags: str
    quotes: str
    last_verdict: str | None
    last_opinion: str | None


def decided(db: Database, review_id: int) -> list[Decided]:
    """Those that have left the review too, but no merged duplicate."""
    last = "(SELECT id || ' ' || at FROM {} WHERE paper_id = papers.id ORDER BY id DESC LIMIT 1)".format
    rows = db.execute(
        f"""SELECT id, held_out, coding_id, (SELECT text_version FROM uncoded_texts WHERE paper_id = papers.id),
                   tags, quotes, {last("verdicts")} AS verdict, {last("opinions")} AS opinion
            FROM papers WHERE review_id = ? AND merged_into IS NULL
            AND (coalesce(verdict, opinion) IS NOT NULL OR quotes != '[]') ORDER BY id""",
        review_id,
    )
    return [Decided(*row) for row in rows]


def queue_now(db: Database, review_id: int) -> None:
    """Ends the wait of refreshes that were put off because their engine was away."""
    db.execute(
        """UPDATE jobs SET not_before = 0, attempts = 0 WHERE reason = 'refresh' AND error = '' AND not_before > 0
           AND paper_id IN (SELECT id FROM papers WHERE review_id = ?)""",
        review_id,
    )
