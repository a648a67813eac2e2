"""The order in which records are screened: likeliest first, from the criteria and then from decisions."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from tagwright_core.engines.quick.encoder import Encoder


class Ranker:
    """Ranks records, each a title and an abstract, which are known by their position."""

    def __init__(self, records: Sequence[tuple[str, str]], criteria: str) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

        texts = [*(f"{title} {abstract}" for title, abstract in records), criteria]
        counts = HashingVectorizer(n_features=2**17, alternate_sign=False, norm=None).transform(texts)
        self._words = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
        self._decided: dict[int, bool] = {}
        self.learn({})

    def learn(self, decisions: Mapping[int, bool]) -> None:
        """Takes all the decisions that stand, oldest first. True is an inclusion."""
        self._decided = dict(decisions)
        included = [-1, *(record for record, decision in decisions.items() if decision)]
        excluded = [record for record, decision in decisions.items() if not decision]
        weights = np.asarray(self._words[included].mean(axis=0)).ravel()
        if excluded:
            weights -= np.asarray(self._words[excluded].mean(axis=0)).ravel()
        self._scores = (self._words @ weights)[:-1]

    def next(self, count: int = 1, skip: Collection[int] = ()) -> list[int]:
        """The likeliest records that are neither decided nor to be skipped."""
        waiting = np.ones(len(self._scores), dtype=bool)
        waiting[[*self._decided, *skip]] = False
        records = np.flatnonzero(waiting)
        return [int(record) for record in records[np.argsort(-self._scores[records], kind="stable")[:count]]]

    def embed_more(self, encoder: Encoder) -> bool:
        """Embeds a few more records, and says whether any are left."""
        return False
