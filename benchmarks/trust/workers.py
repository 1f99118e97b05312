"""Reused worker processes, under caps on processor time and memory. Linux only."""

import multiprocessing
import resource
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path

from threadpoolctl import threadpool_limits

from .judging import Outcome, Result

Task = Callable[[str], Result]
_PATIENCE = 30  # the cap on the clock, for a request that hangs idle, in caps on processor time


@dataclass(frozen=True)
class Caps:
    seconds: float
    megabytes: int


def _serve(task: Task, pipe: Connection, caps: Caps) -> None:
    threadpool_limits(1)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + caps.megabytes * 10**6,) * 2)
    # Left to their default action, the timers also end a call that is stuck inside C.
    for timer in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(timer, signal.SIG_DFL)
    while True:
        signal.setitimer(signal.ITIMER_REAL, caps.seconds * _PATIENCE)
        label, start = pipe.recv(), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, caps.seconds)
        result = task(label)
        signal.setitimer(signal.ITIMER_PROF, 0)
        pipe.send(replace(result, seconds=time.process_time() - start))


class _Worker:
    def __init__(self, task: Task, caps: Caps) -> None:
        self.caps, self.label = caps, ""
        self.pipe, theirs = multiprocessing.Pipe()
        # Forked, so that replacing a worker costs no imports.
        fork = multiprocessing.get_context("fork")
        self.process = fork.Process(target=_serve, args=(task, theirs, caps), daemon=True)
        self.process.start()
        theirs.close()

    def begin(self, label: str) -> None:
        self.label = label
        self.pipe.send(label)

    def result(self) -> Result:
        try:
            return self.pipe.recv()
        except (EOFError, ConnectionResetError):
            self.process.join()
        code = self.process.exitcode
        if code in (-signal.SIGPROF, -signal.SIGALRM):
            return Result(Outcome.SLOW, "past the cap on time", seconds=self.caps.seconds)
        return Result(Outcome.WRONG, f"the process died with exit code {code}")

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run_all(
    task: Task, labels: Iterable[str], caps: Caps, count: int
) -> Iterator[tuple[str, Result]]:
    """Each label with its result, as they finish."""
    waiting, busy = iter(labels), dict[object, _Worker]()

    def assign(worker: _Worker | None) -> None:
        label = next(waiting, None)
        if worker and (label is None or not worker.process.is_alive()):
            worker.close()
            worker = None
        if label is not None:
            worker = worker or _Worker(task, caps)
            busy[worker.pipe] = worker
            worker.begin(label)

    try:
        for _ in range(max(1, count)):
            assign(None)
        while busy:
            for pipe in wait([worker.pipe for worker in busy.values()]):
                yield busy[pipe].label, busy[pipe].result()
                assign(busy.pop(pipe))
    finally:
        for worker in busy.values():
            worker.close()
