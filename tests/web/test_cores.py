import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux lets a process choose")

WORKER = """
import os, pathlib, sys
from ratings.web.service.cores import take_core
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
take_core(int(sys.argv[1]), pathlib.Path(sys.argv[2]))
print(*sorted(os.sched_getaffinity(0)), flush=True)
sys.stdin.read()
"""


def test_each_worker_gets_a_core_of_its_own_if_there_are_as_many_and_a_successor_the_free_one(tmp_path):
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))[:2]]
    with ExitStack() as running:

        def start(workers):
            command = [sys.executable, "-c", WORKER, str(workers), tmp_path]
            process = running.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            return process, process.stdout.readline().decode().split()

        assert start(len(cores) + 1)[1] == cores
        workers = [start(len(cores)) for _ in cores]
        assert [taken for _, taken in workers] == [[core] for core in cores]
        workers[0][0].kill()
        workers[0][0].wait()
        assert start(len(cores))[1] == cores[:1]
