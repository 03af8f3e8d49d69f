"""Giving each worker a core of its own.

A worker's threads share one interpreter, so they gain nothing from a second core, and handing the interpreter from
core to core costs a third of its throughput.
"""

import os
from contextlib import suppress
from pathlib import Path


def take_core(workers: int, folder: Path) -> None:
    """Keep this process to a core that no other worker has, if there is exactly one for each. Only on Linux.

    With cores to spare, other instances could pick the same ones. A core is claimed by locking a file in the workers'
    `folder`, so a worker that dies leaves its core to its successor.
    """
    if not hasattr(os, "sched_setaffinity") or len(cores := os.sched_getaffinity(0)) != workers:
        return
    for core in sorted(cores):
        claim = os.open(folder / f"core-{core}", os.O_CREAT | os.O_WRONLY, 0o600)
        with suppress(OSError):  # taken; or a sandbox forbids the choice
            os.lockf(claim, os.F_TLOCK, 0)
            os.sched_setaffinity(0, {core})
            return
        os.close(claim)
