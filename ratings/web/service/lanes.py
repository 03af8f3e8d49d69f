"""Admission. Each kind of request has a lane of its own, so exports cannot hold up rankings, nor writes reads."""

import threading
from collections import deque

from ratings.config import Config
from ratings.web.routes import LaneName

SIZES: dict[LaneName, tuple[int, int]] = {
    "read": (2, 256),
    "rank": (2, 64),
    "write": (12, 128),
    "report": (2, 32),
    "slow": (2, 8),
    "export": (2, 8),
    "dashboard": (4, 16),
    "probe": (1, 16),
}
"""How many requests of a lane run at once in one worker, and how many more may wait."""

THREADS = sum(map(sum, SIZES.values())) + 16
"""With this many, a thread is free to refuse a request or answer a health check even when every lane is full."""


class Lane:
    """A semaphore with a queue that is bounded, and strictly first come, first served."""

    def __init__(self, width: int, queue: int, patience: float) -> None:
        self._free, self._queue, self._patience = width, queue, patience
        self._waiting: deque[threading.Lock] = deque()
        self._lock = threading.Lock()

    def enter(self) -> bool:
        """False if the queue is full, or no place came free in time. Otherwise `leave` must follow."""
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            if len(self._waiting) >= self._queue:
                return False
            turn = threading.Lock()
            turn.acquire()
            self._waiting.append(turn)
        if turn.acquire(timeout=self._patience):
            return True
        with self._lock:
            if turn not in self._waiting:  # its turn came just as it gave up
                return True
            self._waiting.remove(turn)
            return False

    def leave(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().release()
            else:
                self._free += 1


def open_lanes(config: Config) -> dict[LaneName, Lane]:
    sizes = dict(SIZES)
    if config.database_url.startswith("sqlite"):
        # Its reads wait for nothing, so side by side they would only fight over the interpreter.
        sizes["read"] = (1, SIZES["read"][1])
    return {name: Lane(width, queue, config.queue_seconds) for name, (width, queue) in sizes.items()}
