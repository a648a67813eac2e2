"""The blind sample: papers whose suggestions are withheld until a person has coded them."""

from tagwright.store.database import Database

WITHHELD = "SELECT paper_id FROM blind_papers WHERE verdicts_while_blind IS NULL"
_TWINS = [
    f"SELECT 1 FROM papers AS twin WHERE twin.review_id = papers.review_id AND twin.id != papers.id AND {same}"
    for same in (
        "twin.title_key = papers.title_key AND twin.title_key != ''",
        "twin.doi = papers.doi COLLATE NOCASE AND twin.doi != ''",
    )
]
_UNDRAWN = "SELECT id FROM papers WHERE review_id = ? AND id > ? AND id NOT IN (SELECT paper_id FROM blind_papers)"
_UNCODED = f"{_UNDRAWN} AND coding_id IS NULL"
# A coding may have learnt from the paper's own imported values.
_UNTAUGHT = f"{_UNDRAWN} AND (coding_id IS NULL OR id NOT IN (SELECT paper_id FROM opinions))"


def candidates(db: Database, review_id: int, after_id: int, coded_too: bool = False) -> list[int]:
    """The papers after that one that nobody has begun, that have no copy in the review, and as a rule no coding."""
    no_twin = " AND ".join(f"NOT EXISTS ({twin})" for twin in _TWINS)
    sql = f"{_UNTAUGHT if coded_too else _UNCODED} AND present AND NOT begun AND {no_twin}"
    return [row["id"] for row in db.execute(sql, review_id, after_id)]


def copies_of_withheld(db: Database, review_id: int, after_id: int) -> list[int]:
    withheld_twin = " OR ".join(f"EXISTS ({twin} AND twin.id IN ({WITHHELD}))" for twin in _TWINS)
    return [row["id"] for row in db.execute(f"{_UNCODED} AND ({withheld_twin})", review_id, after_id)]


def add(db: Database, paper_id: int) -> None:
    db.insert("blind_papers", paper_id=paper_id, drawn_at=db.now())
    # No model may learn from a paper that it is scored on.
    db.update("papers", paper_id, held_out=True)


def drop(db: Database, paper_id: int) -> None:
    db.execute("DELETE FROM blind_papers WHERE paper_id = ?", paper_id)


def withheld(db: Database, paper_id: int) -> bool:
    sql = "SELECT 1 FROM blind_papers WHERE paper_id = ? AND verdicts_while_blind IS NULL"
    return db.execute(sql, paper_id).fetchone() is not None


def reveal(db: Database, paper_id: int, verdicts_while_blind: int) -> None:
    db.update("blind_papers", paper_id, verdicts_while_blind=verdicts_while_blind)


def sample(db: Database, review_id: int) -> dict[int, int | None]:
    """For each paper, how many of its verdicts were given blind; None while its suggestions are withheld."""
    rows = db.execute(
        """SELECT paper_id, verdicts_while_blind FROM blind_papers JOIN papers ON papers.id = paper_id
           WHERE review_id = ? AND merged_into IS NULL ORDER BY paper_id""",
        review_id,
    )
    return {row["paper_id"]: row["verdicts_while_blind"] for row in rows}


def share(db: Database, review_id: int) -> float:
    """The share of entering papers that is drawn."""
    row = db.execute("SELECT share FROM blind_shares WHERE review_id = ?", review_id).fetchone()
    return row["share"] if row else 0.0


def set_share(db: Database, review_id: int, value: float) -> None:
    db.execute("INSERT OR REPLACE INTO blind_shares VALUES (?, ?)", review_id, value)
