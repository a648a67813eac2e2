import threading

from tagwright.store import queue
from tagwright.web.scheduler import Service, Worker


def test_a_night_that_was_slept_through_refreshes_once(stand_in_lab):
    lab = stand_in_lab
    lab.coded_paper()
    lab.engine.scores = {"design": {"survey": 0.9}}
    service = Service(lab.workspace)

    def queued_after(seconds):
        lab.time += seconds
        service.exchange_all()
        count = len(queue.of_review(lab.workspace.db, lab.review_id))
        service.code_all()
        return count

    assert queued_after(1) == 0
    assert queued_after(3 * 86400) == 1
    lab.engine.scores = {"design": {"cohort": 0.9}}
    assert queued_after(1) == 0


def test_a_worker_outlives_a_step_that_fails():
    runs, again = [], threading.Event()

    def step():
        runs.append(None)
        if len(runs) == 1:
            worker.wake()
            raise ValueError
        again.set()

    worker = Worker("test", step)
    worker.start()
    worker.wake()
    assert again.wait(60)
    worker.stop(patience=60)


def test_the_paper_in_view_goes_ahead_of_a_backlog(stand_in_lab):
    lab = stand_in_lab
    first, second = (lab.paper(lab.coded_paper()).id for _ in range(2))
    queue.put(lab.workspace.db, first, "new")
    queue.put_first(lab.workspace.db, second)
    assert [job.paper_id for job in queue.of_review(lab.workspace.db, lab.review_id)] == [second, first]
