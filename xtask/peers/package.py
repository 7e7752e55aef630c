"""Times Ladder's Python package on workload B, for `cargo xtask python`.

Usage: package.py FOLDER. The folder has the bars' columns, their times and request.json.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import suite_baseline
from baseline_loops import METRICS, Figures, compile_loop
from request import Indicators, Prices

import ladder

T = TypeVar("T")
PRICES = ("open", "high", "low", "close")
# No two share a window, so the first pass meets every series for the first time.
POINTS = [{"fast": 3 + 2 * at, "slow": 120 + 20 * at} for at in range(50)]
WARM_UP_POINT = {"fast": 2, "slow": 110}
PASSES = 4


def timed(work: Callable[[], T]) -> tuple[T, float]:
    began = time.perf_counter()
    result = work()
    return result, time.perf_counter() - began


def time_calls(frame: pd.DataFrame, given: dict[str, Any], threads: int) -> dict[str, Any]:
    sweep = partial(ladder.sweep, frame, **given["settings"], engine="cpu", threads=threads)
    sweep()
    runs = [timed(sweep) for _ in range(given["runs"])]
    if any(rows.to_numpy(float).tolist() != given["rows"] for rows, _ in runs):
        sys.exit("Python's rows are not the library's")
    return {
        "threads": threads,
        "engine_seconds": [rows.attrs["run"]["seconds"] for rows, _ in runs],
        "call_seconds": [seconds for _, seconds in runs],
    }


def time_points(frame: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
    study = ladder.Study(frame, **given["settings"], engine="cpu", threads=1)
    unread = np.empty(0)
    open_, high, low, close = (frame[name].to_numpy(float, copy=True) for name in PRICES)
    prices = Prices(open_, high, low, close, volume=unread)
    loop, kept = compile_loop("sma-cross", True), Indicators(prices)

    def one(point: dict[str, int], indicators: Indicators) -> tuple[float, float]:
        def baseline() -> Figures:
            fast, slow = map(indicators.sma, point.values())
            return loop(prices, unread, (fast, slow, unread, unread), (0.0, 0.0))

        theirs, their_seconds = timed(baseline)
        ours, seconds = timed(partial(study.evaluate, [point]))
        want = dict(zip(METRICS, theirs, strict=True))
        want["sharpe"] *= math.sqrt(given["bars_per_year"])
        if not np.allclose(ours[list(want)], list(want.values()), rtol=1e-6, atol=1e-6):
            sys.exit(f"the two differ at {point}")
        return seconds, their_seconds

    def samples(pairs: list[Any]) -> dict[str, Any]:
        return dict(zip(("seconds", "baseline_seconds"), zip(*pairs, strict=True), strict=True))

    for _ in range(PASSES):
        one(WARM_UP_POINT, kept)
    # The baseline keeps no new series, so that it need not wait for fresh memory.
    new = [one(point, Indicators(prices)) for point in POINTS]
    passes = [[one(point, kept) for point in POINTS] for _ in range(PASSES - 1)]
    return {"baseline": suite_baseline.NAME, "new": samples(new), "seen": samples(passes[-1])}


def main(folder_name: str) -> None:
    folder = Path(folder_name)
    given = json.loads((folder / "request.json").read_text())
    columns = {name: np.fromfile(folder / name) for name in PRICES}
    frame = pd.DataFrame(columns, index=np.fromfile(folder / "time", "M8[ns]"))
    calls = [time_calls(frame, given, threads) for threads in given["threads"]]
    json.dump({"pandas": pd.__version__, "calls": calls, **time_points(frame, given)}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
