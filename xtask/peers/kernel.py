"""The ladder's kernel in the Python libraries that traders use, for `cargo xtask bench --peers`.

Usage: kernel.py PEER CLOSES.f64 LENGTHS.json RUNS. Prints each run's seconds and rows as JSON.
The digest is for the gate alone, so it is worked out after the clock stops.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import talib
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bars = NDArray[np.int64]
Wma = Callable[[Floats, int], Floats]

TIE = 1e-12
ROUND_TRIP_FEE_PP = 0.09
WARM_UP_BARS = 2_000


class Trades(NamedTuple):
    """An always-in strategy's trades: each bar in `fills` closes one and opens its opposite."""

    pnl_pp: float
    first_is_long: bool
    fills: Bars


Extract = Callable[[Floats, Floats, Floats], tuple[float, bool, Bars]]


def wma_pandas(x: Floats, window: int) -> Floats:
    weights = np.arange(1.0, window + 1) / (window * (window + 1) / 2)
    return pd.Series(x).rolling(window).apply(weights.dot, raw=True).to_numpy()


def wma_numpy(x: Floats, window: int) -> Floats:
    out = np.full(len(x), np.nan)
    if window <= len(x):
        weights = np.arange(1.0, window + 1) / (window * (window + 1) / 2)
        out[window - 1 :] = np.correlate(x, weights, "valid")
    return out


def wma_loop(x: Floats, window: int) -> Floats:
    out = np.full(len(x), np.nan)
    weights = np.arange(1.0, window + 1) / (window * (window + 1) / 2)
    for start in range(len(x) - window + 1):
        # Indexing a slice from 0 spares Numba its check for negative indices.
        values = x[start : start + window]
        total = 0.0
        for k in range(window):
            total += weights[k] * values[k]
        out[start + window - 1] = total
    return out


def wma_talib(x: Floats, window: int) -> Floats:
    return x if window == 1 or np.isnan(x[-1]) else talib.WMA(x, window)


def extract_arrays(close: Floats, hma: Floats, hma3: Floats) -> tuple[float, bool, Bars]:
    gap = hma3 - hma
    first = int(np.isnan(gap).sum())
    if first == len(close):
        return 0.0, False, np.empty(0, np.int64)
    long = (gap > TIE * np.maximum(np.abs(hma), np.abs(hma3)))[first:]
    flips = np.concatenate(([0], np.flatnonzero(long[1:] != long[:-1]) + 1))
    prices = close[first + flips]
    moves = np.where(long[flips[:-1]], 100.0, -100.0) * np.diff(prices) / prices[:-1]
    return float((moves - ROUND_TRIP_FEE_PP).sum()), bool(long[0]), first + flips


@njit
def extract_loop(close: Floats, hma: Floats, hma3: Floats) -> tuple[float, bool, Bars]:
    fills = np.empty(len(close), np.int64)
    count, pnl_pp, entry, held, first_is_long = 0, 0.0, 0.0, False, False
    for bar in range(len(close)):
        gap = hma3[bar] - hma[bar]
        if np.isnan(gap):
            continue
        long = gap > TIE * max(abs(hma[bar]), abs(hma3[bar]))
        if count == 0:
            first_is_long = long
        elif long == held:
            continue
        else:
            move = (close[bar] - entry) / entry * 100.0
            pnl_pp += (move if held else -move) - ROUND_TRIP_FEE_PP
        held, entry, fills[count] = long, close[bar], bar
        count += 1
    return pnl_pp, first_is_long, fills[:count].copy()


# Reordering and fusing the sum is what lets LLVM vectorise it. The rest of `fastmath=True`
# assumes that there is no NaN, and NaN marks the warm-up here.
REORDER = {"reassoc", "contract", "nsz"}

PEERS: dict[str, tuple[str, Wma, Extract]] = {
    "pandas": ("pandas", wma_pandas, extract_arrays),
    "numpy": ("numpy", wma_numpy, extract_arrays),
    "numba": ("numba", njit(wma_loop), extract_loop),
    "numba-fastmath": ("numba", njit(fastmath=REORDER)(wma_loop), extract_loop),
    "talib": ("TA-Lib", wma_talib, extract_loop),
}


def backtest(wma: Wma, extract: Extract, close: Floats, length: int) -> Trades:
    """One length, in six passes like M2. Python's `round` is half to even."""
    half, root, quarter, sixth = (
        max(1, round(bars)) for bars in (length / 2, math.sqrt(length), length / 4, length / 6)
    )
    of_close = cache(partial(wma, close))
    hma = wma(2 * of_close(half) - of_close(length), root)
    hma3 = wma(3 * of_close(sixth) - of_close(quarter) - of_close(half), half)
    return Trades(*extract(close, hma, hma3))


def row(length: int, trades: Trades) -> tuple[int, int, float | None, int]:
    """The length, trade count, PnL and digest, as `ladder_core::Row` has them."""
    digest, long, fills = 0xCBF29CE484222325, trades.first_is_long, trades.fills.tolist()
    for entry_bar, exit_bar in zip(fills, fills[1:], strict=False):
        for word in (entry_bar, 2 * exit_bar + long):
            digest = (digest ^ word) * 0x100000001B3 % 2**64
        long = not long
    pnl_pp = trades.pnl_pp if math.isfinite(trades.pnl_pp) else None
    return length, max(len(fills) - 1, 0), pnl_pp, digest


def main(peer: str, closes_file: str, lengths_file: str, run_count: str) -> None:
    package, wma, extract = PEERS[peer]
    close = np.fromfile(closes_file)
    lengths = json.loads(Path(lengths_file).read_text())
    for length in lengths:
        backtest(wma, extract, close[:WARM_UP_BARS], length)
    seconds, runs = [], []
    for _ in range(int(run_count)):
        began = time.perf_counter()
        results = [backtest(wma, extract, close, length) for length in lengths]
        seconds.append(time.perf_counter() - began)
        runs.append([row(*pair) for pair in zip(lengths, results, strict=True)])
    json.dump({"version": version(package), "seconds": seconds, "runs": runs}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
