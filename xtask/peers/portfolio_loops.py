"""The baselines of `cargo xtask portfolio`. Prices have a row for each symbol."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

import numpy as np
import talib
from numba import njit
from request import FEE, Floats, Indices


@njit(fastmath=True)
def figures(trades: int, equity: Floats, year: float) -> tuple[float, float, float, float]:
    """The trades, the total return, the Sharpe ratio or else 0, and the deepest drawdown."""
    total, squares, peak, lowest, bars = 0.0, 0.0, 1.0, 1.0, len(equity)
    for bar in range(1, bars):
        gain = equity[bar] / equity[bar - 1] - 1
        total += gain
        squares += gain * gain
    for level in equity:
        peak = max(peak, level)
        if level < lowest * peak:
            lowest = level / peak
    spread = np.sqrt((squares - total * total / bars) / (bars - 1))
    sharpe = total / bars / spread * np.sqrt(year) if spread > 0 else 0.0
    return trades, equity[-1] - 1, sharpe, 1 - lowest


@njit
def slot_equity(
    opens: Floats,
    closes: Floats,
    entries: tuple[Indices, Indices, Floats],
    level: float,
    exits: Floats,
    slots: int,
    orders: Floats,
) -> tuple[int, Floats]:
    """`entries` has where each bar's candidates start, their symbols and their rising RSIs.

    Unless `orders` is empty, it is given each order's target weight.
    """
    starts, symbols, rsis = entries
    count, bars = closes.shape
    held, units = np.empty(slots, np.intp), np.empty(slots)
    wanted, is_held = np.empty(slots, np.intp), np.zeros(count, np.bool_)
    equity, cash, holding, waiting, trades = np.ones(bars), 1.0, 0, 0, 0
    for bar in range(1, bars):
        kept, value = 0, 0.0
        for at in range(holding):
            symbol = held[at]
            if exits[symbol, bar - 1]:
                cash += units[at] * opens[symbol, bar] * (1 - FEE)
                is_held[symbol] = False
                trades += 1
                if orders.size:
                    orders[bar, symbol] = 0
            else:
                held[kept], units[kept] = symbol, units[at]
                value += units[at] * opens[symbol, bar]
                kept += 1
        holding, size = kept, (cash + value) / slots
        for symbol in wanted[:waiting]:
            commitment = max(min(size, cash), 0.0)
            held[holding] = symbol
            units[holding] = commitment / (opens[symbol, bar] * (1 + FEE))
            is_held[symbol] = True
            cash -= commitment
            holding += 1
            if orders.size:
                orders[bar, symbol] = 1 / slots
        free, value, waiting = slots, cash, 0
        for at in range(holding):
            value += units[at] * closes[held[at], bar]
            free -= not exits[held[at], bar]
        equity[bar] = value
        for at in range(starts[bar], starts[bar + 1]):
            if waiting == free or rsis[at] >= level:
                break
            if not is_held[symbols[at]] and not exits[symbols[at], bar]:
                wanted[waiting] = symbols[at]
                waiting += 1
    return trades, equity


def slots(
    opens: Floats, closes: Floats, points: Floats, _: Indices, orders: Floats
) -> Iterator[tuple[int, Floats]]:
    """Each indicator is worked out once, and so is each bar's order of candidates."""
    is_above = cache(lambda n: np.stack([own > talib.SMA(own, int(n)) for own in closes]))
    highest = points[:, 2].max()
    for n, of_n in groupby(points, lambda point: point[0]):
        rsi = np.stack([talib.RSI(own, int(n)) for own in closes])
        is_low = rsi < highest
        for trend, of_trend in groupby(of_n, lambda point: point[1]):
            symbols, bars = np.nonzero(is_low & is_above(trend))
            values = rsi[symbols, bars]
            order = np.argsort(values)
            order = order[np.argsort(bars[order].astype(np.uint16), kind="stable")]
            starts = np.searchsorted(bars[order], np.arange(closes.shape[1] + 1))
            entries = starts, symbols[order], values[order]
            for *_own, level, quick, k in of_trend:
                yield slot_equity(opens, closes, entries, level, is_above(quick), int(k), orders)


@njit(fastmath=True)
def weight_equity(
    opens: Floats, closes: Floats, ends: Indices, best: Indices, k: int, orders: Floats
) -> tuple[int, Floats]:
    """`best` has the best symbols at each of the months' `ends`, in order."""
    count, bars = closes.shape
    units, equity = np.zeros(count), np.ones(bars)
    is_wanted, held, cash, trades = np.zeros(count, np.bool_), best[0, :0], 1.0, 0
    for month, end in enumerate(ends):
        first, wanted = end + 1, best[month, :k]
        until = ends[month + 1] + 1 if month + 1 < len(ends) else bars
        total = cash
        for symbol in wanted:
            is_wanted[symbol] = True
        for symbol in held:
            value = units[symbol] * opens[symbol, first]
            total += value
            if not is_wanted[symbol]:
                cash += value * (1 - FEE)
                units[symbol] = 0
                trades += 1
                if orders.size:
                    orders[first, symbol] = 0
        for symbol in wanted:
            more = total / k - units[symbol] * opens[symbol, first]
            cash -= more + abs(more) * FEE
            units[symbol] += more / opens[symbol, first]
            is_wanted[symbol] = False
            if orders.size:
                orders[first, symbol] = 1 / k
        levels, held = equity[first:until], wanted
        levels[:] = cash
        for symbol in held:
            own, prices = units[symbol], closes[symbol, first:until]
            for at in range(len(levels)):
                levels[at] += own * prices[at]
    return trades, equity


def weights(
    opens: Floats, closes: Floats, points: Floats, month_ends: Indices, orders: Floats
) -> Iterator[tuple[int, Floats]]:
    """Returns are worked out only at the months' ends, and only the best of them are sorted."""
    most = min(int(points[:, 1].max()), len(closes))
    for n, of_n in groupby(points, lambda point: int(point[0])):
        ends = month_ends[month_ends >= n]
        losses = np.ascontiguousarray((closes[:, ends - n] / closes[:, ends]).T)
        best = np.argpartition(losses, most - 1)[:, :most]
        best = np.take_along_axis(best, np.argsort(np.take_along_axis(losses, best, 1)), 1)
        for _, k in of_n:
            yield weight_equity(opens, closes, ends, best, int(k), orders)
