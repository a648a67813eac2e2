"""Whether to stop. The test needs the latest exclusions to be a fair draw from the records that were then unseen.

So it counts an exclusion only if the ranking brought the record up, from a pool that held all that is still unscreened.
Other exclusions are left out altogether, and every inclusion stays where it was made: both err towards going on.
"""

import math
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import BaseModel, Field

from tagwright.domain.screening import SEEN, Outcome
from tagwright.store import duplicates, standings
from tagwright.store.database import Database
from tagwright.wording import counted, listed
from tagwright_core.screening.stopping import CONFIDENCE, RECALL, exclusions_to_go, p_value

_COUNTED: tuple[Outcome, ...] = (*SEEN, "bulk", "unscreened")


class Counts(BaseModel):
    records: int = Field(description="Without confirmed duplicates, and others that were set aside.")
    screened: int = Field(description="Included, excluded, deferred or in conflict.")
    included: int
    excluded: int
    deferred: int
    disputed: int = Field(description="Coders differ, or the record's tags contradict each other.")
    bulk: int = Field(description="Excluded in bulk without being read.")
    unscreened: int

    def __str__(self) -> str:
        rest = {"deferred": self.deferred, "in conflict": self.disputed, "excluded in bulk": self.bulk}
        return (
            f"{self.screened:,} of {self.records:,} screened: {self.included:,} included, {self.excluded:,} excluded"
            + "".join(f"; {count:,} {what}" for what, count in rest.items() if count)
        )


class Advice(BaseModel):
    stop: bool
    p: float = Field(description="For the hypothesis that recall is below the target.")
    message: str
    open_ends: bool = Field(False, description="Only deferred records, conflicts or duplicates stand in the way.")


@dataclass
class Screened:
    """A review's decisions, as the test sees them."""

    db: Database
    review_id: int

    def __post_init__(self) -> None:
        self._states: Counter[Outcome] = Counter()
        self._arrivals: dict[float, int] = {}  # how many unscreened records entered the ranking after each turn
        for state, ranked_after, count in standings.counts_by_arrival(self.db, self.review_id):
            self._states[state] += count
            if state == "unscreened":
                self._arrivals[math.inf if ranked_after is None else ranked_after] = count
        self._inclusions = standings.inclusions(self.db, self.review_id)

    @cached_property
    def counts(self) -> Counts:
        own = {name: self._states[name] for name in _COUNTED}
        return Counts(records=sum(own.values()), screened=sum(own[name] for name in SEEN), **own)

    @cached_property
    def duplicates(self) -> tuple[int, int, int]:
        return duplicates.counts(self.db, self.review_id)

    @cached_property
    def sample(self) -> list[bool]:
        """Whether each record that the test counts was included, in order."""
        draws = standings.drawn_exclusions(self.db, self.review_id, since=max(self._arrivals, default=0))
        included = set(self._inclusions)
        return [turn in included for turn in sorted(draws + self._inclusions)]

    @property
    def population(self) -> int:
        counts = self.counts
        return len(self.sample) + counts.unscreened + counts.bulk + counts.deferred + counts.disputed

    @cached_property
    def latecomers(self) -> tuple[int, int] | None:
        """The turn after which a few records arrived, and their number, if it pays to screen those first.

        They make the test start afresh. Once they are all screened, the run of exclusions before them counts again.
        """
        turns, later = sorted(self._arrivals), self.counts.unscreened
        run = standings.drawn_exclusions(self.db, self.review_id, since=turns[0]) if len(turns) > 1 else []
        last_inclusion = max(self._inclusions, default=0)
        for turn in turns[:-1]:
            if (later := later - self._arrivals[turn]) <= len(run) - bisect_right(run, max(turn, last_inclusion)):
                return int(turn), later
        return None

    @cached_property
    def advice(self) -> Advice:
        counts, p = self.counts, p_value(self.sample, self.population)
        twins = self.duplicates[2]
        open_ends = [
            *[f"decide {counted(counts.deferred, 'deferred record')}"] * bool(counts.deferred),
            *[f"resolve {counted(counts.disputed, 'conflict')}"] * bool(counts.disputed),
            *[f"settle {counted(twins, 'likely duplicate')} among the included records"] * bool(twins),
        ]
        rejected = p < 1 - CONFIDENCE
        if not counts.records:
            return Advice(stop=False, p=1, message="There are no records yet.")
        if open_ends and (rejected or not counts.unscreened):
            return Advice(stop=False, p=p, message=f"Before you stop, {listed(open_ends)}.", open_ends=True)
        if not (counts.unscreened or counts.bulk):
            return Advice(stop=True, p=p, message="Every record has been screened.")
        if rejected:
            found = f"With {CONFIDENCE:.0%} confidence, you have found at least {RECALL:.0%} of the relevant records"
            return Advice(stop=True, p=p, message=f"You can stop. {found} ({p_text(p)}).")
        return Advice(stop=False, p=p, message=self._why_go_on())

    def _why_go_on(self) -> str:
        if self.latecomers:
            return f"Keep going: {counted(self.latecomers[1], 'record')} arrived late, and the test waits for those."
        run = next((count for count, included in enumerate(reversed(self.sample)) if included), len(self.sample))
        to_go = _run_needed(tuple(self.sample[: len(self.sample) - run]), self.population) - run
        if to_go > self.counts.unscreened and self.counts.bulk:
            return "Nothing can be said of recall, because too many records were excluded in bulk without being read."
        to_go = min(to_go, self.counts.unscreened)
        return f"Keep going. You can stop after {to_go:,} more if none of them is included."


@lru_cache(maxsize=4)
def _run_needed(until_last_inclusion: tuple[bool, ...], population: int) -> int:
    """It is slow in a large review, and stays the same from one exclusion to the next."""
    return exclusions_to_go(until_last_inclusion, population)


def p_text(p: float) -> str:
    """Rounded down, so that one just under the level never reads as the level."""
    return "p < 0.001" if p < 0.001 else f"p = {int(1000 * p) / 1000:.3f}"
