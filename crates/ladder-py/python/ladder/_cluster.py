"""A sweep on a Dask cluster. Each task is a slice of the grid, and Dask does all the scheduling."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from ladder import _engine
from ladder._errors import RunError

TASKS_PER_THREAD = 8
# The engine needs some dozens of points to share its series between.
LEAST_TASK_POINTS = 128
MOST_TASK_POINTS = 1 << 20
# Some seconds' work, which is all that a worker's death can cost.
MOST_TASK_BAR_POINTS = {"cpu": 1 << 33, "gpu": 1 << 41}
# Enough waiting tasks for a cluster that scales to its load to start from no workers.
LEAST_TASKS_OUT = 256
TASKS_OUT_PER_THREAD = 8


class SharedBars(WorkerPlugin):
    """Dask sends a plugin once to each worker, and to any that joins or restarts later.

    Scattered data would be lost for good with the last worker that held it.
    """

    def __init__(self, bars: _engine.Bars) -> None:
        self.version = _engine.VERSION
        self.is_universe = bool(bars.symbols())
        lists = bars.symbols() or [("", bars)], bars.others()
        self.parts: Any = [
            [(name, own.columns(), own.times()) for name, own in some] for some in lists
        ]
        self.is_over = False

    def setup(self, worker: object) -> None:
        if self.version != _engine.VERSION:
            return  # Its first task says so.
        own, others = ([(name, rebuilt(*part)) for name, *part in some] for some in self.parts)
        bars = _engine.Bars.of_symbols(own) if self.is_universe else own[0][1]
        self.bars, self.parts = bars.with_others(others), None

    def teardown(self, worker: object) -> None:
        self.is_over = True

    def watch(self, done: int, total: int) -> None:
        """Dask cannot stop a task that is running, so this does."""
        if self.is_over:
            raise RunError("the sweep is over")


def rebuilt(columns: Any, times: Any) -> _engine.Bars:
    return _engine.Bars(
        [(name, memoryview(values).cast("d")) for name, values in columns],
        times and (memoryview(times[0]).cast("q"), memoryview(times[1]).cast("i"), times[2]),
    )


def run_slice(
    plugin: str, texts: "_engine.Texts", ranked: bool, options: dict[str, Any], points: str
) -> bytes:
    shared = get_worker().plugins[plugin]
    assert isinstance(shared, SharedBars)
    study = _engine.Study.of_slice(shared.bars, texts, points)
    rows, error = study.sweep(ranked, False, _engine.Options(**options), shared.watch)
    if error:
        raise error
    return rows.to_bytes()


def sweep(
    client: Client,
    bars: _engine.Bars,
    study: _engine.Study,
    ranked: bool,
    surveyed: bool,
    options: dict[str, Any],
    bar: Callable[[int, int], None],
) -> tuple[_engine.Rows, BaseException | None]:
    """As `Study.sweep` of the engine. Slices are merged in grid order, so a fault is the first."""
    if not isinstance(client, Client):
        raise TypeError(f"`client` must be a distributed.Client, and is a {type(client).__name__}")
    began, (flags, *tables), total = time.perf_counter(), study.texts, study.most_points
    # A report needs every row, and a ranked one has the metric that ranks.
    flags = [(name, text) for name, text in flags if name != "top" or not surveyed]
    threads = max(sum(client.nthreads().values()), 1)
    count = task_count(
        total, threads, len(bars) * max(len(bars.symbols()), 1), options.get("engine")
    )
    # Dask runs a task on each of a worker's threads already.
    options = {"threads": 1} | options
    slices = study.slices(count, _engine.Options(**options))
    tasks = (((flags, *tables), ranked or surveyed, options, points) for points in slices)

    rows, interruption = study.no_rows(ranked, surveyed), None
    bar(0, total)
    try:
        with closing(results(client, bars, tasks, threads)) as parts:
            for done, part in enumerate(parts, 1):
                rows.merge(part)
                bar(total * done // count, total)
    except KeyboardInterrupt as error:
        interruption = error
    rows.finish(threads * options["threads"], time.perf_counter() - began, interruption is not None)
    return rows, interruption


def task_count(points: int, threads: int, bars: int, engine: str | None) -> int:
    most = MOST_TASK_BAR_POINTS["gpu" if engine == "gpu" else "cpu"] // bars
    size = min(points // (TASKS_PER_THREAD * threads), most, MOST_TASK_POINTS)
    return -(-points // max(size, LEAST_TASK_POINTS))


def results(
    client: Client, bars: _engine.Bars, tasks: Iterator[tuple[Any, ...]], threads: int
) -> Generator[bytes, None, None]:
    """Each task's result, in order. Only so many are out at once, however large the grid."""
    name, futures = f"ladder-{uuid.uuid4().hex}", deque[Any]()
    keyed = ((f"{name}-{at}", task) for at, task in enumerate(tasks))
    most_out = max(TASKS_OUT_PER_THREAD * threads, LEAST_TASKS_OUT)
    version = _engine.VERSION

    # A nested function travels as its code, so even a worker of another release runs this check.
    def checked(*task: Any) -> bytes:
        from ladder import _cluster, _engine

        if version != _engine.VERSION:
            raise RunError(f"a worker has Ladder {_engine.VERSION}, and the client {version}")
        return _cluster.run_slice(*task)

    try:
        share(client, SharedBars(bars), name)
        while True:
            for key, task in islice(keyed, most_out - len(futures)):
                futures.append(client.submit(checked, name, *task, key=key))
            if not futures:
                return
            yield futures[0].result()
            futures.popleft()
    finally:
        client.cancel(list(futures))
        # A worker that has just died needs no telling, and must not cost the result.
        with suppress(OSError):
            client.unregister_worker_plugin(name)


def share(client: Client, plugin: SharedBars, name: str) -> None:
    try:
        client.register_plugin(plugin, name=name)
    except OSError:
        # A worker died on the way, and by now the scheduler has forgotten it.
        client.register_plugin(plugin, name=name)
