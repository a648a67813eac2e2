import zlib

import numpy as np
import pytest

from tagwright_core.screening.ranking import Ranker
from tagwright_core.screening.words import stems_and_pairs, tf_idf

TOPICS = ["songs in language lessons", "steel bridges under load", "tax evasion by firms", "sleep of older adults"]
FILLER = "sample method results measured effect group analysis survey trial model data outcome".split()  # noqa: SIM905


def records(bare=lambda at: False):
    draw = np.random.default_rng(0)
    return [
        (TOPICS[at % 4], "" if bare(at) else f"We study {TOPICS[at % 4]}. {' '.join(draw.choice(FILLER, 8))}")
        for at in range(80)
    ]


def topics(ranker, count):
    return {at % 4 for at in ranker.next(count)}


def test_it_starts_from_the_criteria_and_decisions_outweigh_them():
    ranker = Ranker(records(), "Studies of songs for teaching languages.")
    assert topics(ranker, 20) == {0}
    ranker.learn({at: at % 4 == 3 for at in range(24)})
    assert topics(ranker, 14) == {3}
    ranker.learn({})  # all undone
    assert topics(ranker, 20) == {0}


def test_the_order_depends_only_on_the_decisions_that_stand():
    ranker, fresh = Ranker(records(), "songs"), Ranker(records(), "songs")
    ranker.learn({1: True, 2: False})
    ranker.learn({1: False, 2: True})
    fresh.learn({1: False, 2: True})
    assert ranker.next(80, skip=[5]) == [at for at in fresh.next(80) if at != 5]
    assert len(fresh.next(80)) == 78


def test_a_record_without_an_abstract_is_not_sunk():
    ranker = Ranker(records(bare=lambda at: at >= 60 or at in (1, 2, 3, 5, 6, 7)), "")
    ranker.learn({at: at % 4 == 0 for at in range(9)})  # every bare record so far was excluded
    assert topics(ranker, 17) == {0}


def test_embeddings_find_what_shares_no_word_with_the_criteria():
    class Encoder:
        def embed(self, texts):
            meanings = [
                0 if "sleep" in text or "insomnia" in text else 1 + zlib.crc32(text.encode()) % 7 for text in texts
            ]
            return np.eye(8, dtype=np.float32)[meanings]

    ranker = Ranker(records(), "insomnia")
    assert topics(ranker, 20) != {3}
    while ranker.embed_more(Encoder()):
        ranker.learn({})
    ranker.learn({})
    assert topics(ranker, 20) == {3}


def test_text_without_spaces():
    assert Ranker([("钢桥的荷载", ""), ("老年人的睡眠质量", ""), ("企业逃税", "")], "关于睡眠的研究").next() == [1]


@pytest.mark.parametrize("few", [[], [("", "")], [("a", ""), ("", "")]])
def test_next_to_nothing(few):
    assert sorted(Ranker(few, "").next(5)) == list(range(len(few)))


def test_titles_match_on_parts_of_words():
    titles = ["Steel bridges", "Tax evasion", "Treating hyperglycemia", "Sleep"]
    assert Ranker([(title, "") for title in titles], "glycemic control").next() == [2]


def test_terms_of_its_own_make_a_text_less_like_others():
    rows = tf_idf(["songs", "songs", "songs of humpback whales"], stems_and_pairs, 1).toarray()
    assert rows[0] @ rows[1] == pytest.approx(1)
    assert 0 < rows[0] @ rows[2] < 0.5


def test_being_in_the_sample_of_unseen_records_is_no_handicap(monkeypatch):
    monkeypatch.setattr("tagwright_core.screening.ranking._UNSEEN", 20)  # few, so that each weighs much
    # Each shares a word with the one exclusion. The last 100 have more besides, so they are a little less like it.
    words = [f"w{at}" for at in range(400)]
    texts = [f"{word} x{at}" if at >= 300 else word for at, word in enumerate(words)]
    ranker = Ranker([("", text) for text in [*texts, " ".join(words)]], "")
    ranker.learn({400: False})
    assert set(ranker.next(100)) == set(range(300, 400))
