"""Child processes that can be killed with all their descendants, and nothing else."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE_SECONDS = 300
_ports = set()


def free_port():
    """Below the range that outgoing connections draw from, so that it stays free while its server is down."""
    while True:
        port = 20_000 + int.from_bytes(os.urandom(2)) % 12_000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _ports:
                _ports.add(port)
                return port


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.03)
    return result


def children_of(pid):
    with suppress(OSError):
        return [
            int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
    return []


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "ZX"
    except OSError:
        return True


def send(pid, number):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def _frozen_family(pid):
    """Each is stopped before its children are listed, so none can start another or tidy up after one."""
    send(pid, signal.SIGSTOP)
    return [pid, *(member for child in children_of(pid) for member in _frozen_family(child))]


class Process:
    """A command that can be started again and again. Its output is appended to `log`."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(part) for part in command], log, options
        self.child = None

    def start(self, *more):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                [*self.command, *more], stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    @property
    def alive(self):
        return self.child is not None and self.child.poll() is None

    def wait_until(self, condition):
        def ready():
            if not self.alive:
                raise RuntimeError(f"{self.command[0]} ended:\n{self.log.read_text(errors='replace')[-2000:]}")
            return condition()

        wait_for(ready, f"the process that logs to {self.log}")

    @contextmanager
    def frozen(self):
        """SIGSTOP: its connections stay open, and the kernel goes on accepting new ones."""
        family = _frozen_family(self.child.pid)
        try:
            yield
        finally:
            for pid in family:
                send(pid, signal.SIGCONT)

    def kill(self):
        """SIGKILL. False if it had ended by itself."""
        if not self.alive:
            return False
        family = _frozen_family(self.child.pid)
        for pid in reversed(family):
            send(pid, signal.SIGKILL)
        self.child.wait()
        wait_for(lambda: all(map(is_gone, family)), "killed processes to end")
        return self.child.returncode == -signal.SIGKILL
