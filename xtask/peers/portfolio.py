"""Times the peers of `cargo xtask portfolio`. Usage: portfolio.py FOLDER."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import portfolio_loops
from request import FEE, Floats


def timed(name: str, points: int, runs: int, work: Callable[[], object]) -> dict[str, Any]:
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return {"name": name, "points": points, "seconds": seconds}


def with_vectorbt(orders: pd.DataFrame, opens: Floats, closes: Floats) -> object:
    import vectorbt as vbt

    portfolio = vbt.Portfolio.from_orders(
        pd.DataFrame(closes.T, orders.index),
        orders,
        size_type="targetpercent",
        price=opens.T,
        fees=FEE,
        cash_sharing=True,
        call_seq="auto",
        freq="1D",
    )
    return portfolio.total_return(), portfolio.sharpe_ratio(), portfolio.max_drawdown()


def with_bt(orders: pd.DataFrame, opens: Floats, _: Floats) -> object:
    import bt

    def place(strategy: bt.Strategy) -> bool:
        equity = strategy.value
        for symbol, weight in orders.loc[strategy.now].dropna().sort_values().items():
            strategy.rebalance(weight, str(symbol), base=equity)
        return True

    test = bt.Backtest(
        bt.Strategy("orders", [place]),
        pd.DataFrame(opens.T, orders.index, orders.columns.astype(str)),
        commissions=lambda units, price: abs(units) * price * FEE,
        integer_positions=False,
    )
    test.run()
    return test.stats


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_text())
    times, points = pd.to_datetime(request["times"]), np.array(request["points"])
    opens, closes = (np.fromfile(folder / own).reshape(-1, len(times)) for own in ("open", "close"))
    month_ends = np.flatnonzero(np.diff(times.month))
    runs = getattr(portfolio_loops, request["strategy"])

    def baseline() -> Floats:
        found = runs(opens, closes, points, month_ends, np.empty((0, 0)))
        return np.array([portfolio_loops.figures(*own, request["bars_per_year"]) for own in found])

    wanted = np.nan_to_num(np.array(request["rows"], float))
    is_right = np.isclose(baseline(), wanted, rtol=1e-8).all(axis=1)
    if not is_right.all():
        sys.exit(f"the baseline's rows are not Ladder's at {points[~is_right]}")
    peers = [timed("NumPy, TA-Lib and Numba", len(points), request["runs"], baseline)]
    if request["has_slow_peers"]:
        # They are handed the orders of a point near the grid's middle, and only keep the account.
        table = np.full(closes.T.shape, np.nan)
        next(runs(opens, closes, points[len(points) // 2 + 2][None], month_ends, table))
        given = pd.DataFrame(table, times), opens, closes
        peers.append(timed("vectorbt", 1, request["runs"], lambda: with_vectorbt(*given)))
        peers.append(timed("bt", 1, 1, lambda: with_bt(*given)))
    json.dump(peers, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
