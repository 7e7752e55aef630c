"""The baseline's Numba loops over the bars, for one point.

Each is compiled for one strategy. Numba folds the tests on that strategy's flags away, so the loop
does only what its rules and metrics need.
"""

import math
from collections.abc import Callable
from functools import cache

from baseline_rules import STRATEGIES, Numbers, Series
from numba import njit, uint64
from request import FEE, HMA_FEE, Floats, Prices

METRICS = ("trades", "pnl_pp", "total_return", "sharpe", "max_drawdown")
Figures = tuple[float, float, float, float, float]
"""Those metrics, with the Sharpe ratio of one bar."""
Score = tuple[float, float, float, float, float]
"""The last equity, the sum of the returns and of their squares, the peak, and the deepest trough
as a share of its peak."""
Loop = Callable[[Prices, Floats, Series, Numbers], Figures]

FAST = {"error_model": "numpy", "fastmath": {"contract"}}
UNTRADED = (1.0, 0.0, 0.0, 1.0, 1.0)
MAX_SIZE = 3.0
# Ladder's tie rule: a price this near a stop or target, relative to it, touches it.
TIE = 1e-12


@njit(inline="always")
def add_close(score: Score, equity: float, drawdown: bool) -> Score:
    last, total, squares, peak, trough = score
    change = equity / last - 1
    if drawdown:
        peak = max(peak, equity)
        if equity < trough * peak:
            trough = equity / peak
    return equity, total + change, squares + change * change, peak, trough


@njit(inline="always")
def add_ruin(score: Score) -> Score:
    """The first bar without equity returns -1, and the later ones 0."""
    last, total, squares, peak, _ = score
    loss = 1.0 if last > 0 else 0.0
    return 0.0, total - loss, squares + loss, peak, 0.0


@njit(inline="always")
def figures(trades: float, pnl: float, score: Score, bars: int) -> Figures:
    last, total, squares, _, trough = score
    mean = total / bars
    sharpe = mean / math.sqrt((squares - total * mean) / (bars - 1))
    return trades, 100 * pnl, last - 1, sharpe, 1 - trough


@cache
def compile_hull_loop(money: bool) -> Callable[[Floats, Floats, Floats, Floats], Figures]:
    """`hma-cross`, which always holds a side and fills at the close that decides."""

    @njit(**FAST)
    def loop(close: Floats, high: Floats, hma: Floats, hma3: Floats) -> Figures:
        trades = pnl = side = entry = units = 0.0
        cash, score, bars, first = 1.0, UNTRADED, len(close), 0
        while first < bars and math.isnan(hma[first] + hma3[first]):
            first += 1
        close, high, hma, hma3 = close[first:], high[first:], hma[first:], hma3[first:]
        for bar in range(len(close)):
            if money and cash + units * high[bar] <= 0:
                cash = units = 0.0
            wanted = 1.0 if hma[bar] < hma3[bar] else -1.0
            if wanted != side:
                price = close[bar]
                if side != 0:
                    trades, pnl = trades + 1, pnl + side * (price - entry) / entry - 2 * HMA_FEE
                if money:
                    cash = max(cash + units * price * (1 - side * HMA_FEE), 0.0)
                    units = wanted * cash / (price * (1 + HMA_FEE))
                    cash -= units * price * (1 + wanted * HMA_FEE)
                side, entry = wanted, price
            if money:
                equity = cash + units * close[bar]
                if equity > 0:
                    score = add_close(score, equity, True)
                else:
                    score, cash, units = add_ruin(score), 0.0, 0.0
        return figures(trades, pnl, score, bars)

    return loop


@cache
def compile_loop(name: str, drawdown: bool) -> Loop:
    """A strategy that fills at the next open. `atr` is read only for a stop in ATRs."""
    decide, _, shorts, stop, stop_in_atrs, has_target, sized = STRATEGIES[name]
    has_stop, trails, may_be_ruined = stop is not None, stop == "trail", shorts or sized

    @njit(**FAST)
    def loop(prices: Prices, atr: Floats, series: Series, numbers: Numbers) -> Figures:
        open_, high, low, close, _ = prices
        side = wanted = trades = pnl = units = entry = 0.0
        cash, score, memory = 1.0, UNTRADED, (0.0, 0.0)
        # No series has a value at bar 0. An unsigned index spares the test for a negative one.
        bar, bars, one = uint64(1), uint64(len(close)), uint64(1)
        while True:
            while side == 0 and wanted == 0 and bar < bars:
                wanted, memory = decide(bar, 0.0, memory, close, series, numbers)
                bar += one
            if bar >= bars:
                return figures(trades, pnl, score, len(close))

            price, decided = open_[bar], bar - one
            if side != 0:
                cash = max(cash + units * price * (1 - side * FEE), 0.0)
                trades, pnl = trades + 1, pnl + side * (price - entry) / entry - 2 * FEE
            side, entry, size, distance = wanted, price, 1.0, numbers[1]
            if stop_in_atrs:
                distance *= atr[decided] / close[decided]
                side = side if distance > 0 else 0.0
            if sized:
                if series[1][decided] > 0:
                    size = min(numbers[0] * close[decided] / series[1][decided], MAX_SIZE)
                else:
                    side = 0.0
            units = side * size * cash / (price * (1 + FEE))
            cash -= units * price * (1 + side * FEE)
            factor = 1 - side * (distance - TIE)
            level, target = entry * factor, entry * (1 + numbers[0] - TIE)

            while True:
                if has_stop and side != 0:
                    price = 0.0
                    if shorts and side < 0:
                        if high[bar] >= level:
                            price = max(open_[bar], level)
                        elif trails:
                            level = min(level, low[bar] * factor)
                    elif low[bar] <= level:
                        is_past_target = has_target and open_[bar] >= target
                        price = open_[bar] if is_past_target else min(open_[bar], level)
                    elif has_target and high[bar] >= target:
                        price = max(open_[bar], target)
                    elif trails:
                        level = max(level, high[bar] * factor)
                    if price != 0:
                        cash += units * price * (1 - side * FEE)
                        trades, pnl = trades + 1, pnl + side * (price - entry) / entry - 2 * FEE
                        side = units = 0.0
                equity = cash + units * close[bar]
                worst = low[bar] if sized and side > 0 else high[bar]
                if may_be_ruined and cash + units * worst <= 0:
                    score, cash, units = add_ruin(score), 0.0, 0.0
                else:
                    score = add_close(score, equity, drawdown)
                wanted, memory = decide(bar, side, memory, close, series, numbers)
                bar += one
                if wanted != side or side == 0 or bar == bars:
                    break

    return loop
