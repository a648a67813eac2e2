"""Screening a large search, through the real service in a process of its own, over loopback.

The records are invented, with abstracts of the usual length. Beside each time on the clock stand two processor times:
that of the threads which serve requests, and that of the whole service, whose workers refit and embed meanwhile.
"""

import argparse
import json
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import psutil

from tagwright.domain.screening import Standing
from tagwright.home import Home
from tagwright.store import standings
from tagwright.store.database import Database
from tagwright.web import server
from tagwright.workspace import Workspace

TOPIC = "naps for nurses on night shifts"
RELEVANT = 0.01
REPEATED = 0.05


def invented_ris(count: int) -> bytes:
    """Words follow Zipf's law. The relevant records name the topic, and some entries repeat an earlier one."""
    rng = np.random.default_rng(0)
    syllables = [a + b for a in "bcdfglmnprstv" for b in "aeiou"]
    lengths = [1] * 50 + [2] * 1000 + [4] * 60_000
    words = np.array(["".join(rng.choice(syllables, length)) for length in lengths], dtype=object)
    weights = 1 / np.arange(1, len(words) + 1)
    entries: list[str] = []
    for number, drawn in enumerate(words[rng.choice(len(words), (count, 240), p=weights / weights.sum())]):
        if entries and rng.random() < REPEATED:
            entries.append(entries[rng.integers(len(entries))])
            continue
        topic = TOPIC if rng.random() < RELEVANT else ""
        authors = "".join(f"AU  - {words[at].title()}, A.\n" for at in rng.integers(1000, 9000, 5))
        entries.append(
            f"TY  - JOUR\nTI  - {' '.join(drawn[:14])} {topic}\n{authors}AB  - {' '.join(drawn[14:])} {topic}\n"
            f"PY  - {rng.integers(1995, 2025)}\nT2  - Inventions\nDO  - 10.5555/{number}\nDB  - Scopus\nER  - \n\n"
        )
    return "".join(entries).encode()


def serve(home: Home, pipe: Connection) -> None:
    def ready(url: str) -> None:
        serving = [each for each in threading.enumerate() if each.name.startswith(("waitress", "MainThread"))]
        pipe.send((url, {each.native_id for each in serving}))

    server.serve(Workspace(home), 0, ready)


class Client:
    def __init__(self, home: Home, service: psutil.Process, url: str, serving: set[int]) -> None:
        headers = {"Authorization": f"Bearer {home.token()}"}
        self._http = httpx2.Client(base_url=f"{url}/api/v1", headers=headers, timeout=3600, trust_env=False)
        self._service, self._serving = service, serving
        self.most_memory = 0

    def post(self, path: str, **request: Any) -> Any:
        reply = self._http.post(path, **request).raise_for_status().json()
        self.most_memory = max(self.most_memory, self._peak_memory())
        return reply

    @contextmanager
    def timed(self, times: list[Any]) -> Iterator[None]:
        before = self._seconds()
        yield
        times.append(self._seconds() - before)

    def first_turn(self) -> Any:
        while (turn := self.post("/reviews/1/screening/next"))["preparing"]:
            time.sleep(1)
        return turn

    def screen(self, decisions: int, pause: float) -> dict[str, Any]:
        turn, times = self.first_turn(), list[Any]()
        for _ in range(decisions):
            time.sleep(pause)
            record = turn["record"]
            decision = {"decision": "include" if TOPIC in record["title"] else "exclude", "seen": record["seen"]}
            with self.timed(times):
                turn = self.post(f"/records/{record['id']}/decisions", json=decision)
        return by_measure(np.percentile(1000 * np.array(times), [50, 95, 100], axis=0).round())

    def _seconds(self) -> Any:
        serving = sum(each.user_time + each.system_time for each in self._service.threads() if each.id in self._serving)
        return np.array([time.perf_counter(), serving, sum(self._service.cpu_times()[:2])])

    def _peak_memory(self) -> int:
        status = Path(f"/proc/{self._service.pid}/status")
        if not status.exists():
            return int(self._service.memory_info().rss)
        return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])


def by_measure(rows: Any) -> dict[str, Any]:
    return dict(zip(("clock", "serving", "whole_service"), np.array(rows).T.round(1).tolist(), strict=True))


def skip_ahead(home: Home, count: int) -> None:
    """Puts the standings where so many decisions would have left them, without a verdict for each."""
    with closing(Database(home.database)) as db, db.transaction():
        for number, paper_id in enumerate(standings.ids(db, 1, "unscreened")[:count]):
            standings.update(db, paper_id, offered=True)
            standings.save(db, 1, paper_id, Standing("excluded" if number % 40 else "included"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=50_000)
    parser.add_argument("--decisions", type=int, default=100, help="at the start, and again later on")
    parser.add_argument("--pause", type=float, default=0.5, help="seconds before each decision")
    options = parser.parse_args()
    ris = invented_ris(options.records)
    with tempfile.TemporaryDirectory() as folder:
        home, (ours, theirs) = Home(Path(folder)), multiprocessing.Pipe()
        service = multiprocessing.get_context("spawn").Process(target=serve, args=(home, theirs))
        service.start()
        try:
            client, times = Client(home, psutil.Process(service.pid), *ours.recv()), list[Any]()
            client.post("/screenings", json={"criteria": f"Trials of {TOPIC}"})
            with client.timed(times):
                upload = client.post("/uploads", params={"name": "search.ris"}, content=ris)["id"]
                client.post("/reviews/1/screening/searches", json={"upload": upload})
            with client.timed(times):
                client.first_turn()
            found: dict[str, Any] = {"records": options.records, "file_mb": len(ris) // 2**20}
            found["seconds_to_import_and_then_to_the_first_record"] = by_measure(times)
            found["ms_median_p95_max_at_the_start"] = client.screen(options.decisions, options.pause)
            skip_ahead(home, options.records // 5)
            found["ms_median_p95_max_after_a_fifth"] = client.screen(options.decisions, options.pause)
            print(json.dumps(found | {"most_memory_mb": client.most_memory // 2**20, "load": psutil.getloadavg()}))
        finally:
            service.kill()
            service.join()


if __name__ == "__main__":
    main()
