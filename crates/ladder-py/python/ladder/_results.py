"""What a replay and a validation return."""

import json
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ladder import _engine
from ladder._errors import tell
from ladder._prices import Prices
from ladder._report import inline
from ladder._rows import Columns, figures, strategy_of


def indexes(table: list[tuple[tuple[str, str], list[Any]]]) -> dict[str, pd.Index]:
    return {name: pd.Index(cells, dtype=kind) for (name, kind), cells in table}


class Result:
    def __init__(
        self, study: _engine.Study, prices: Prices, about: "_engine.About", notes: list[str]
    ) -> None:
        self._study, self._prices, self._about, self._notes = study, prices, about, notes
        tell(notes)

    @property
    def notes(self) -> list[str]:
        """What was changed or assumed on the way."""
        return self._prices.bars.notes + self._study.notes + self._notes

    def to_html(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return inline(self.to_html())

    def _curve(self, first_bar: int, values: Any) -> "pd.Series[float]":
        index = self._prices.index[first_bar : first_bar + len(values)]
        return pd.Series(values, index=index, name="equity", dtype=float)


class Replay(Result):
    """All that one point did, from `ladder.replay`. A notebook shows it as its report."""

    __module__ = "ladder"

    def __init__(
        self, found: _engine.Replay, study: _engine.Study, prices: Prices, about: "_engine.About"
    ) -> None:
        super().__init__(study, prices, about, found.notes)
        self._found = found

    @property
    def strategy(self) -> dict[str, Any]:
        """Every setting, as keywords that repeat the replay."""
        return strategy_of(self._study.texts, "replay")

    @property
    def params(self) -> dict[str, float]:
        """Each parameter's value."""
        values = (int(value) if value.is_integer() else value for value in self._found.params)
        return dict(zip(dict(self._study.texts[2]), values, strict=True))

    @cached_property
    def metrics(self) -> "pd.Series[float]":
        """Every metric, with NaN for one that has no value."""
        return figures(dict(zip(_engine.metrics(), self._found.metrics, strict=True)))

    @property
    def open_return(self) -> float | None:
        """The return of the trade that is still open, which `win_rate` and `profit_factor` omit."""
        return self._found.open_return

    @cached_property
    def trades(self) -> pd.DataFrame:
        """A row for each trade. Prices are after slippage, and bars count from 0 in time order."""
        columns = indexes(self._found.trades())
        times = {name: cells for name, cells in columns.items() if cells.dtype.kind == "M"}
        return pd.DataFrame(columns | {name: self._prices.on_clock(times[name]) for name in times})

    @cached_property
    def bars(self) -> pd.DataFrame:
        """A row for each bar from `start` to `end`, which tells why it traded where it did.

        It has the prices, the lets, each indicator that the rules call, the four conditions, the
        `position` after the close, the `stop` and `target` through the bar, and `equity`.
        A portfolio has `equity`, and each symbol's weight.
        """
        listed = self._found.bars()
        columns = {name: np.frombuffer(cells).astype(kind) for (name, kind), cells in listed}
        bars = columns.pop("bar")
        return pd.DataFrame(columns, index=self._prices.index[bars])

    @property
    def weights(self) -> pd.DataFrame | None:
        """Each symbol's share of a portfolio's equity at each close."""
        return self.bars.drop(columns="equity") if self._prices.bars.symbols() else None

    @cached_property
    def symbols(self) -> pd.DataFrame | None:
        """Each symbol of a portfolio: its closed `trades`, its `profit`, and its `share` of all."""
        frame = pd.DataFrame(indexes(self._found.symbols())).set_index("symbol")
        return frame if len(frame) else None

    @property
    def next(self) -> Any:
        """What stands after the last close: `position`, `order`, `price`, `stop` and `target`.

        It is a dict, and for a portfolio a list of one for each symbol with a position or an order.
        """
        listed = json.loads(self._found.next())
        return listed if self._prices.bars.symbols() else listed[0]

    @cached_property
    def equity(self) -> "pd.Series[float]":
        """Equity at each close from `start` to `end`. It is 1 before the first."""
        first_bar, logs = self._found.log_equity()
        with np.errstate(over="ignore"):
            return self._curve(first_bar, np.exp(np.frombuffer(logs)))

    def to_html(self) -> str:
        """The page that `report=` writes."""
        return self._found.page(self._about)

    def __repr__(self) -> str:
        shown = self.metrics.copy()
        if self.open_return is not None:
            shown["open trade"] = self.open_return
        metrics = shown.to_string(float_format="{:.6g}".format)
        return f"Replay of {self.params}\n{metrics}"


class Validation(Result):
    """Seven checks for luck, from `ladder.validate`. A notebook shows it as its report.

    A check that could not be made is None, and its verdict says why.
    """

    __module__ = "ladder"

    def __init__(
        self,
        found: _engine.Validation,
        study: _engine.Study,
        prices: Prices,
        about: "_engine.About",
    ) -> None:
        super().__init__(study, prices, about, found.notes)
        self._found, self._json = found, json.loads(found.json())

    @property
    def strategy(self) -> dict[str, Any]:
        """Every setting, as keywords that repeat the validation."""
        return strategy_of(self._found.texts, "validate")

    @property
    def verdict(self) -> dict[str, str]:
        """The answer: its `grade` (good, doubtful, bad or unknown) and one `sentence`."""
        return dict(self._json["verdict"])

    @property
    def shuffle(self) -> dict[str, float] | None:
        """The shuffle test's `p`, its `shuffles`, and how many did `as_good` as the winner."""
        return None if self._json["shuffle"] is None else dict(self._json["shuffle"])

    @property
    def buy_and_hold(self) -> "pd.Series[float] | None":
        """Every metric of buy and hold over the bars of `out_of_sample`."""
        walk = self._json["walk_forward"]
        return None if walk is None else figures(walk["buy_and_hold"])

    @property
    def verdicts(self) -> pd.DataFrame:
        """Each check's `grade` (good, doubtful, bad or unknown) and `sentence`."""
        return pd.DataFrame.from_dict(self._json["verdicts"], orient="index").rename_axis("check")

    @property
    def winner(self) -> "pd.Series[float] | None":
        """The first row of a ranked sweep."""
        return self._row(self._json["winner"])

    @property
    def plateau(self) -> "pd.Series[float] | None":
        """The row of the point with the best neighbourhood."""
        return self._row(self._json["plateau"])

    @property
    def folds(self) -> pd.DataFrame | None:
        """Each fold's bars, the point that it chose, and its metrics in and out of sample.

        Its columns have two levels, as in `folds["out_of_sample", "sharpe"]`.
        """
        if (walk := self._json["walk_forward"]) is None:
            return None
        names = {"params": list(dict(self._study.texts[2]))}
        names |= dict.fromkeys(("in_sample", "out_of_sample"), _engine.metrics())
        columns: dict[tuple[str, str], Any] = {}
        for part in ("train", "test"):
            for at, end in enumerate(("first_bar", "last_bar")):
                columns[part, end] = [fold[part][at] for fold in walk["folds"]]
        for part in names:
            for name in names[part]:
                values = [fold[part] and fold[part][name] for fold in walk["folds"]]
                columns[part, name] = np.array(values, float)
        return pd.DataFrame(columns).rename_axis("fold")

    @property
    def out_of_sample(self) -> "pd.Series[float] | None":
        """Every metric of the folds' test blocks, joined into one run."""
        walk = self._json["walk_forward"]
        return None if walk is None else figures(walk["out_of_sample"])

    @property
    def equity(self) -> "pd.Series[float] | None":
        """The equity of that run at each close."""
        found = self._found.equity()
        return None if found is None else self._curve(found[0], np.frombuffer(found[1]))

    @property
    def deflated_sharpe(self) -> float | None:
        """The probability that the winner's Sharpe ratio is above the best that luck would give."""
        return self._number("deflated_sharpe")

    @property
    def pbo(self) -> float | None:
        """The probability of backtest overfitting."""
        return self._number("pbo")

    @property
    def delay(self) -> "pd.Series[float] | None":
        """Every metric of the winner with its rules read one bar late."""
        return None if self._json["delay"] is None else figures(self._json["delay"])

    @property
    def break_even_fee(self) -> float | None:
        """The fee per side at which the winner's total return is 0."""
        return self._number("break_even_fee")

    def to_dict(self) -> dict[str, Any]:
        """The winner, the checks and the verdicts, as they stand in the command's JSON."""
        return dict(json.loads(self._found.json()))

    def to_html(self) -> str:
        """The page that `report=` writes."""
        return self._found.page(self._about)

    def __repr__(self) -> str:
        verdicts = [("verdict", self.verdict), *self._json["verdicts"].items()]
        return "\n".join(f"{check:<17}{v['grade']:<10}{v['sentence']}" for check, v in verdicts)

    def _number(self, key: str) -> float | None:
        return None if self._json[key] is None else float(self._json[key])

    def _row(self, row: dict[str, Any] | None) -> "pd.Series[float] | None":
        if row is None:
            return None
        values = [*row["params"].values(), *(row[metric] for metric in self._study.metrics)]
        return figures(dict(zip(Columns(self._study).headings, values, strict=True)))
