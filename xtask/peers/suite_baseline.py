"""The baseline: TA-Lib for each distinct indicator, and one Numba loop for each point.

Each strategy gets a loop compiled for it alone, which does only what its metrics need.
"""

import math
from collections.abc import Callable
from functools import cache
from importlib.metadata import version

import numpy as np
from job import FEE, HMA_FEE, TOP, Floats, Indicators, Indices, Job, Result
from numba import njit

NAME = f"TA-Lib {version('TA-Lib')} + Numba {version('numba')}"
METRICS = ("trades", "pnl_pp", "total_return", "sharpe", "max_drawdown")
Figures = tuple[float, float, float, float, float]
FAST = {"error_model": "numpy", "fastmath": {"contract"}}


def choose_points(job: Job) -> Indices:
    return np.arange(len(job.points))


@njit(**FAST)
def hull_loop(close: Floats, hma: Floats, hma3: Floats) -> tuple[float, float]:
    trades, pnl, side, entry = 0.0, 0.0, 0.0, 0.0
    first = 0
    while first < len(close) and math.isnan(hma[first] + hma3[first]):
        first += 1
    close, hma, hma3 = close[first:], hma[first:], hma3[first:]
    for bar in range(len(close)):
        wanted = 1.0 if hma[bar] < hma3[bar] else -1.0
        if wanted != side:
            if side != 0:
                trades += 1
                pnl += side * (close[bar] - entry) / entry - 2 * HMA_FEE
            side, entry = wanted, close[bar]
    return trades, 100 * pnl


@cache
def compile_loop(strategy: str, every_metric: bool) -> Callable[..., Figures]:
    """Numba folds the tests on these flags away."""
    flips, brackets, levels, bands = (strategy == name for name in "bcde")

    @njit(**FAST)
    def loop(
        prices: tuple[Floats, Floats, Floats, Floats], a: Floats, b: Floats, p: float, q: float
    ) -> Figures:
        open_, high, low, close = prices
        side = wanted = order = trades = pnl = units = entry = best = total = squares = 0.0
        cash = last = peak = trough = 1.0
        for bar in range(len(close)):
            active = side != 0 or wanted != 0
            if wanted != side:
                price = open_[bar]
                if side != 0:
                    cash += units * price * (1 - side * FEE)
                    trades, pnl = trades + 1, pnl + side * (price - entry) / entry - 2 * FEE
                side, entry, best = wanted, price, price
                units = side * cash / (price * (1 + FEE))
                cash -= units * price * (1 + side * FEE)
            if (brackets or bands) and side != 0:
                stop = best * (1 - q) if bands else entry * (1 - p)
                target = entry * (1 + q)
                price = 0.0
                if brackets and open_[bar] >= target:
                    price = open_[bar]
                elif low[bar] <= stop:
                    price = min(open_[bar], stop)
                elif brackets and high[bar] >= target:
                    price = target
                elif bands:
                    best = max(best, high[bar])
                if price != 0:
                    cash += units * price * (1 - FEE)
                    trades, pnl = trades + 1, pnl + (price - entry) / entry - 2 * FEE
                    side = wanted = units = 0.0
            if active:
                equity = cash + units * close[bar]
                change = equity / last - 1
                total, squares, last = total + change, squares + change * change, equity
                if every_metric:
                    peak = max(peak, equity)
                    if equity < trough * peak:
                        trough = equity / peak
            if flips or brackets:
                if a[bar] > b[bar]:
                    if order < 0:
                        wanted = 1.0
                    order = 1.0
                elif a[bar] < b[bar]:
                    if flips and order > 0:
                        wanted = -1.0
                    order = -1.0
            elif side == 0:
                if a[bar] < p if levels else close[bar] < a[bar] - p * b[bar]:
                    wanted = 1.0
            elif a[bar] > q if levels else close[bar] > a[bar]:
                wanted = 0.0
        mean = total / len(close)
        sharpe = mean / math.sqrt((squares - total * mean) / (len(close) - 1))
        return trades, 100 * pnl, last - 1, sharpe, 1 - trough

    return loop


def sweep(job: Job) -> Result:
    of = Indicators(job.close)
    kept = np.arange(len(job.points))
    if job.workload == "a":
        trades, pnl_pp = np.array([hull_loop(job.close, *of.hulls(n)) for (n,) in job.points]).T
        return kept, {"trades": trades, "pnl_pp": pnl_pp}

    strategy, prices = job.workload[0], (job.open, job.high, job.low, job.close)
    inputs: Callable[..., tuple[Floats, Floats, float, float]] = {
        "b": lambda fast, slow: (of.sma(fast), of.sma(slow), 0.0, 0.0),
        "c": lambda fast, slow, stop, target: (of.sma(fast), of.sma(slow), stop, target),
        "d": lambda n, buy, sell: (of.rsi(n), of.rsi(n), buy, sell),
        "e": lambda n, k, trail: (of.sma(n), of.std(n), k, trail),
    }[strategy]  # type: ignore[assignment]

    def run(places: Indices, every_metric: bool) -> Floats:
        loop = compile_loop(strategy, every_metric)
        return np.array([loop(prices, *inputs(*point)) for point in job.points[places]]).T

    if job.workload == "b-top":
        kept = np.argsort(-run(kept, False)[METRICS.index("sharpe")], kind="stable")[:TOP]
    metrics = dict(zip(METRICS, run(kept, True), strict=True))
    metrics["sharpe"] *= math.sqrt(job.bars_per_year)
    return kept, metrics
