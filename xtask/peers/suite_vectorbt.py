"""vectorbt's `Portfolio.from_signals`, on as many of the points as fit in memory at once."""

from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import vectorbt as vbt
from request import FEE, HMA_FEE, Floats, Indicators, Indices, Request, Result

NAME = f"vectorbt {version('vectorbt')}"
MEMORY_BYTES = 8 << 30
# What it reserves for each bar of each point: an order record, and several float matrices.
BYTES_PER_CELL = 160


def choose_points(request: Request) -> Indices:
    """Spread over the grid, by an odd stride so that every axis varies."""
    fitting = MEMORY_BYTES // (BYTES_PER_CELL * len(request.prices.close))
    stride = -(-len(request.points) // max(fitting, 1))
    return np.arange(0, len(request.points), stride | 1)


def sweep(request: Request) -> Result:
    of, axes = Indicators(request.prices), request.points.T
    open_, high, low, close, _ = (column[:, None] for column in request.prices)

    def frame(columns: list[Floats]) -> pd.DataFrame:
        return pd.DataFrame(np.array(columns).T)

    def next_bar(signals: Any) -> Any:
        return signals.vbt.fshift(1, fill_value=False)

    orders: dict[str, Any] = {"price": open_, "fees": FEE}
    stops = {"open": open_, "high": high, "low": low}
    if request.strategy == "hma-cross":
        hulls = (of.hulls(length, axes[0].max()) for length in axes[0])
        hma, hma3 = map(frame, map(list, zip(*hulls, strict=True)))
        orders = {"entries": hma < hma3, "short_entries": hma >= hma3, "fees": HMA_FEE}
    elif request.strategy == "rsi-reversion":
        rsi = frame([of.rsi(n) for n in axes[0]])
        orders |= {"entries": next_bar(rsi < axes[1]), "exits": next_bar(rsi > axes[2])}
    elif request.strategy == "bollinger-trail":
        mean, std = frame([of.sma(n) for n in axes[0]]), frame([of.std(n) for n in axes[0]])
        lower = mean - axes[1] * std
        orders |= {"entries": next_bar(lower - close > 0), "exits": next_bar(mean - close < 0)}
        orders |= stops | {"sl_stop": axes[2:3], "sl_trail": True, "stop_entry_price": "fillprice"}
    else:
        fast, slow = (frame([of.sma(n) for n in axis]) for axis in axes[:2])
        orders["entries"] = next_bar(fast.vbt.crossed_above(slow))
        if request.strategy == "stop-target":
            orders |= stops | {"sl_stop": axes[2:3], "tp_stop": axes[3:4]}
            orders["stop_entry_price"] = "fillprice"
        else:
            orders["short_entries"] = next_bar(fast.vbt.crossed_below(slow))

    portfolio = vbt.Portfolio.from_signals(close, freq="1min", **orders)
    metrics = {"trades": portfolio.trades.closed.count()}
    if "sharpe" in request.metrics:
        metrics["sharpe"] = portfolio.sharpe_ratio(
            year_freq=pd.Timedelta(minutes=request.bars_per_year)
        )
    if "total_return" in request.metrics and request.top is None:
        metrics["total_return"] = portfolio.total_return()
        metrics["max_drawdown"] = -portfolio.max_drawdown()
    return np.arange(len(request.points)), {name: np.asarray(v) for name, v in metrics.items()}
