"""Many fits at once: on this machine's cores, or on a Dask cluster. The numbers are the same either way."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.metadata import version
from multiprocessing import TimeoutError as StillRunning
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pavekit import __version__
from pavekit.errors import InputError
from pavekit.progress import Progress, silent

Job = TypeVar("Job")
Result = TypeVar("Result")
Report = Callable[[float], None]
CONNECT_SECONDS = 10
_WIND_DOWN_SECONDS, _REPORT_SECONDS = 3, 0.1


@dataclass(frozen=True)
class _Allowance:
    """What a running job may use: its share of the cores, for jobs of its own, until it is told to stop."""

    cores: Callable[[], int] = lambda: 1
    stop: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(1, dtype=bool))
    progress: Progress = silent


_allowance: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)
_client: ContextVar[Any] = ContextVar("client", default=None)


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], *, step: str = "Fitting", progress: Progress = silent
) -> list[Result]:
    """`work` on each job, with results in order. Jobs that run jobs of their own share the cores between them.

    An error, Ctrl-C or a raise from `progress` stops the other jobs too. `progress` is called in this thread only.
    """
    from joblib import cpu_count

    outer = _allowance.get()
    whole = outer or _Allowance(cache(cpu_count))
    progress(step, 0.0)
    with one_blas_thread():
        if outer is None and _client.get():
            return _run_on_cluster(work, jobs, partial(progress, step))
        run = _run_in_threads if min(whole.cores(), len(jobs)) > 1 else _run_in_turn
        return run(work, jobs, whole, partial(progress, step))


def stop_flag() -> NDArray[np.bool_]:
    """One element, which turns true when the running job is no longer wanted. Compiled loops can watch it."""
    return (_allowance.get() or _Allowance()).stop


def job_progress() -> Progress:
    """Where a long job says how far it is, so that the progress of `run_jobs` moves before the job ends."""
    return (_allowance.get() or _Allowance()).progress


def _run_within(allowance: _Allowance, work: Callable[[Job], Result], job: Job) -> Result:
    if allowance.stop[0]:
        raise CancelledError
    token = _allowance.set(allowance)
    try:
        return work(job)
    finally:
        _allowance.reset(token)


def _run_in_turn(work: Callable[[Job], Result], jobs: Sequence[Job], whole: _Allowance, report: Report) -> list[Result]:
    results: list[Result] = []
    furthest = 0.0

    def advance(step: str, done: float) -> None:
        nonlocal furthest
        furthest = max(furthest, len(results) + done)
        report(furthest / len(jobs))

    for job in jobs:
        results.append(_run_within(replace(whole, progress=advance), work, job))
        advance("", 0.0)
    return results


def _run_in_threads(
    work: Callable[[Job], Result], jobs: Sequence[Job], whole: _Allowance, report: Report
) -> list[Result]:
    threads = min(whole.cores(), len(jobs))
    shares, idle = np.zeros(len(jobs)), threading.Semaphore(threads)
    results: dict[int, Result] = {}

    def cores_each() -> int:
        """The last jobs take over the cores of those that have ended."""
        return whole.cores() // max(min(threads, len(jobs) - len(results)), 1)

    def run(k: int) -> None:
        def advance(step: str, done: float) -> None:
            shares[k] = max(shares[k], done)

        with idle:
            results[k] = _run_within(_Allowance(cores_each, whole.stop, advance), work, jobs[k])
        shares[k] = 1

    try:
        with ThreadPool(threads) as pool:
            ended, waiting = pool.imap_unordered(run, range(len(jobs))), len(jobs)
            while waiting:
                with suppress(StillRunning):
                    ended.next(_REPORT_SECONDS)
                    waiting -= 1
                report(float(shares.mean()))
    except BaseException:
        # A thread still inside compiled code when the interpreter exits can crash it, so wait a little for them.
        whole.stop[0] |= _allowance.get() is None  # a nested error must reach the top before any cancellation does
        all(idle.acquire(timeout=_WIND_DOWN_SECONDS) for _ in range(threads))
        idle.release(threads)
        raise
    return [results[k] for k in range(len(jobs))]


def _run_on_cluster(work: Callable[[Job], Result], jobs: Sequence[Job], report: Report) -> list[Result]:
    # Not by joblib's Dask backend, which waits for ever on a lost scheduler. Dask cancels futures that are dropped.
    futures = [_client.get().submit(partial(_run_on_worker, work, job), pure=False) for job in jobs]
    results = []
    for future in futures:
        results.append(future.result())
        report(len(results) / len(jobs))
    return results


def _run_on_worker(work: Callable[[Job], Result], job: Job) -> Result:
    with one_blas_thread():
        return _run_within(_Allowance(), work, job)


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Inside, `run_jobs` sends its work to the Dask scheduler at `address`. None keeps it on this machine."""
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install it with: pip install 'pavekit[dask]'") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {error}.") from error
    chatter = logging.getLogger("distributed.client")
    level, token = chatter.level, _client.set(client)
    chatter.setLevel(logging.CRITICAL)  # it logs tracebacks of the failures that are named below
    try:
        _check_workers(client, address)
        yield
    except Exception as error:
        if client.status == "running" and not isinstance(error, KilledWorker | CancelledError):
            raise
        raise InputError(f"The cluster at {address} was lost before the work was done.") from error
    finally:
        _client.reset(token)
        client.close()
        chatter.setLevel(level)


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The Dask scheduler at {address} has no workers.") from error
    if any(found != __version__ for found in client.run(version, "pavekit", on_error="return").values()):
        raise InputError(f"Every worker of {address} needs pavekit {__version__} installed.")


_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keeps results the same on any number of cores. The limit is the process's, so the last thread out lifts it."""
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _blas_libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()


@cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
