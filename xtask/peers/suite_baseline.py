"""The baseline: TA-Lib for each distinct indicator, and a Numba loop over the points and bars."""

import math
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from baseline_loops import METRICS, compile_hull_loop, compile_loop
from baseline_orders import WITH_ORDERS
from baseline_rules import STRATEGIES
from numba import njit
from numba.typed import List
from request import Floats, Indicators, Indices, Prices, Request, Result

NAME = f"TA-Lib {version('TA-Lib')} + Numba {version('numba')}"
STOP_ATR_BARS = 14


def choose_points(request: Request) -> Indices:
    return np.arange(len(request.points))


@cache
def compile_grid(name: str, drawdown: bool) -> Callable[..., Floats]:
    """On a short file, a call from Python for each point would be a good part of the time."""
    loop = WITH_ORDERS[name][0] if name in WITH_ORDERS else compile_loop(name, drawdown)

    @njit
    def grid(prices: Prices, atr: Floats, distinct: Any, picks: Indices, numbers: Floats) -> Floats:
        rows = np.empty((len(picks), len(METRICS)))
        for at in range(len(picks)):
            a, b, c, d = picks[at]
            series = (distinct[a], distinct[b], distinct[c], distinct[d])
            row = loop(prices, atr, series, (numbers[at, 0], numbers[at, 1]))
            for metric in range(len(row)):
                rows[at, metric] = row[metric]
        return rows

    return grid


def run(request: Request, of: Indicators, points: Floats, drawdown: bool) -> Floats:
    """A row of `METRICS` for each point."""
    if request.strategy == "hma-cross":
        loop, longest = compile_hull_loop("sharpe" in request.metrics), points.max()
        close, high = request.prices.close, request.prices.high
        return np.array([loop(close, high, *of.hulls(n, longest)) for (n,) in points])

    if request.strategy in WITH_ORDERS:
        _, inputs, atr_bars = WITH_ORDERS[request.strategy]
    else:
        strategy = STRATEGIES[request.strategy]
        inputs, atr_bars = strategy.inputs, STOP_ATR_BARS if strategy.stop_in_atrs else None
    series, columns = inputs(of, *points.T)
    distinct = List()
    picks, numbers = np.zeros((len(points), 4), np.intp), np.zeros((len(points), 2))
    for at, (indicator, windows) in enumerate(series):
        unique, places = np.unique(windows, return_inverse=True)
        picks[:, at] = len(distinct) + places
        for window in unique.tolist():
            distinct.append(indicator(window))
    for at, column in enumerate(columns):
        numbers[:, at] = column
    atr = of.atr(atr_bars) if atr_bars else np.empty(0)
    return compile_grid(request.strategy, drawdown)(request.prices, atr, distinct, picks, numbers)


def sweep(request: Request) -> Result:
    of, kept = Indicators(request.prices), np.arange(len(request.points))
    if request.top is not None:
        sharpe = run(request, of, request.points, False)[:, METRICS.index("sharpe")]
        kept = np.argsort(-sharpe, kind="stable")[: request.top]
    metrics = dict(zip(METRICS, run(request, of, request.points[kept], True).T, strict=True))
    metrics["sharpe"] *= math.sqrt(request.bars_per_year)
    return kept, {name: metrics[name] for name in request.metrics}
