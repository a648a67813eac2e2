from support.soak import Soak


def test_a_short_soak_breaks_no_promise(stand_in, home):
    outcome = Soak(stand_in, home, seed=0).run(kills=10, event_every=2)
    assert outcome["broken"] == [] and outcome["verdicts"] and outcome["restore backup"]
