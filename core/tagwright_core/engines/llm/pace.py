"""How many requests a model server is sent at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Pace:
    """The limit is halved when the server is busy, and rises as replies come: quickly until then, slowly after."""

    def __init__(self, most: int, first: int) -> None:
        self.replies = 0
        self._most = most
        self._limit = float(first)
        self._was_busy = False
        self._threads: set[int] = set()  # that have a turn
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.take()
        try:
            yield
        finally:
            self.give_up()

    def queue_again(self) -> None:
        """Before a retry, so that it keeps to a limit that has fallen since its turn began."""
        if threading.get_ident() in self._threads:
            self.give_up()
            self.take()

    def replied(self) -> None:
        with self._changed:
            self.replies += 1
            self._limit = min(self._most, self._limit + (0.25 / self._limit if self._was_busy else 3))

    def busy(self, for_good: bool) -> None:
        with self._changed:
            self._was_busy = True
            self._limit = max(1.0, min(self._limit, len(self._threads)) / 2)
            if for_good:
                self._most = int(self._limit)

    def take(self) -> None:
        """Waits for a turn, unless this thread has one."""
        with self._changed:
            self._changed.wait_for(
                lambda: threading.get_ident() in self._threads or len(self._threads) < int(self._limit)
            )
            self._threads.add(threading.get_ident())

    def give_up(self) -> None:
        with self._changed:
            self._threads.discard(threading.get_ident())
            self._changed.notify_all()
