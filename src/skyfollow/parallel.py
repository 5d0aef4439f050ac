"""Run independent jobs here, in worker processes, or on a Ray cluster."""

import logging
import multiprocessing.connection
import os
import secrets
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")
DIED = "its worker process died: it crashed, was killed or ran out of memory"


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # jobs at a time; None is one for each core, of this machine or of the cluster
    ray: str | None = None  # a Ray cluster: host:port, `auto` for the running one, or `local` for a new one
    gpus: float = 0  # the share of a GPU that Ray reserves for each job

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise ValueError(f"the number of workers must be at least 1, not {self.count}")

    def map(self, work: Callable[[Job], Answer], jobs: Iterable[Job]) -> Iterator[tuple[Job, Answer | Exception]]:
        """Yield each job as it ends, with its answer or the exception that ended it. One failure stops no other job.

        `work`, jobs and answers must pickle. A job whose process dies gives a `ChildProcessError`, except with
        `count=1`, which runs jobs in this process. Closing the iterator stops the workers.
        """
        waiting = list(jobs)[::-1]
        if not waiting:
            return
        if self.ray:
            with ray_cluster(self.ray):
                yield from _on_ray(work, waiting, self)
        elif self.count == 1:
            yield from ((job, _attempt(work, job)) for job in reversed(waiting))
        else:
            yield from _in_processes(work, waiting, min(self.count or _cores(), len(waiting)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _attempt(work: Callable[[Job], Answer], job: Job) -> Answer | Exception:
    try:
        return work(job)
    except Exception as error:
        return error


def _in_processes(
    work: Callable[[Job], Answer], waiting: list[Job], count: int
) -> Iterator[tuple[Job, Answer | Exception]]:
    context = multiprocessing.get_context("spawn")  # a fork would copy the locks of decoders' and runtimes' threads
    lifeline, held = context.Pipe(duplex=False)

    def new_pool() -> ProcessPoolExecutor:  # one worker a pool, so that a crash takes only its own job
        return ProcessPoolExecutor(1, context, _serve, (lifeline,))

    idle = [new_pool() for _ in range(count)]
    running: dict[Future, tuple[Job, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                job, pool = waiting.pop(), idle.pop()
                running[pool.submit(work, job)] = job, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                answer = _attempt(Future.result, future)
                if isinstance(answer, BrokenProcessPool):
                    pool.shutdown()
                    answer, pool = ChildProcessError(DIED), new_pool()
                idle.append(pool)
                yield job, answer
    finally:
        for pool in idle:
            pool.shutdown()
        held.close()
        for _, pool in running.values():
            pool.shutdown()
        lifeline.close()


def _serve(lifeline: "multiprocessing.connection._ConnectionBase") -> None:
    """Leave Ctrl-C to the parent, and end when it lets go of the lifeline, as it also does when it is killed."""

    def watch() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def ray_cluster(address: str) -> Iterator[str]:
    """Stay connected to a cluster, and yield its host:port. `local` starts one that only this machine can reach."""
    settings, options = {"RAY_USAGE_STATS_ENABLED": "0"}, dict[str, Any](logging_level=logging.ERROR)
    homes = ["HOME", "USERPROFILE"] if address == "local" else []
    if address == "local":
        settings["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on every system, this means loopback only
        settings |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        real_homes = {name: os.environ[name] for name in homes if name in os.environ}
        options |= {"include_dashboard": False, "runtime_env": {"env_vars": real_homes}}
    elif address != "auto":
        _check_reachable(address)
    with _environment(settings), tempfile.TemporaryDirectory() as home:
        import ray

        if is_ours := not ray.is_initialized():
            # A head that finds no cluster file in its home asks the cloud's metadata service, even with statistics off.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            with _environment(dict.fromkeys(homes, home)):
                ray.init(address, **options)
        try:
            yield ray.get_runtime_context().gcs_address
        finally:
            if is_ours:
                ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    host, _, port = address.rpartition("//")[2].rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"a Ray address is host:port, auto or local, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)


def _on_ray(
    work: Callable[[Job], Answer], waiting: list[Job], workers: Workers
) -> Iterator[tuple[Job, Answer | Exception]]:
    import ray

    if workers.gpus and not ray.cluster_resources().get("GPU"):
        raise ValueError("the Ray cluster has no GPU")
    task: Any = ray.remote(_attempt).options(num_gpus=workers.gpus, max_retries=1)
    running: dict[ray.ObjectRef, Job] = {}
    try:
        while waiting or running:
            while waiting and len(running) < (workers.count or 10_000):
                job = waiting.pop()
                running[task.remote(work, job)] = job
            (done,), _ = ray.wait(list(running))
            answer = _attempt(ray.get, done)
            is_dead = isinstance(answer, ray.exceptions.WorkerCrashedError)
            yield running.pop(done), ChildProcessError(DIED) if is_dead else answer
    finally:
        for reference in running:
            ray.cancel(reference, force=True)
