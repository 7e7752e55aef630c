"""The commands, as functions."""

from typing import TYPE_CHECKING, Unpack

import pandas as pd

from ladder import _engine, _runs
from ladder._keywords import Data, Path, Reading, ReplayKeywords, SweepKeywords, ValidateKeywords
from ladder._prices import Prices
from ladder._results import Replay, Validation
from ladder._settings import Settings, check_names

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    data: Data,
    *,
    client: "Client | None" = None,
    report: Path | bool | None = None,
    **keywords: Unpack[SweepKeywords],
) -> pd.DataFrame:
    """Runs a strategy over a grid, and returns a row for each point: its parameters and metrics.

        ladder.sweep(df, long="close > sma(close, n)", exit_long="close < sma(close, n)",
                     params={"n": range(5, 201)}, fee="0.05%", top=20)

    Rows are best first if `top` or `rank` is given, and otherwise in grid order. The frame's
    `attrs` has the `strategy`, the `notes` and the `run`.

    Args:
        data: A pandas or Polars frame, a dict of arrays, or a price file's path. Rules can read
            every numeric or boolean column. With `positions`, `weight` or `pool` it is a universe:
            a folder, a list of paths, a dict of frames by symbol, or one frame of several symbols.
        client: A Dask `distributed.Client`, to run on its workers.
        report: The path of an HTML report to write, or True to show one in a notebook.
        **keywords: The flags of `ladder sweep`, with `_` for `-`. `params` and `let` are dicts,
            and so is `others`, which has the frame or the path of each symbol that `of` reads.

    Raises:
        InputError: A keyword, a rule or the data is at fault.
        KeyboardInterrupt: On Ctrl-C, with the rows so far as its `rows`.
    """
    check_names("sweep", keywords)
    settings = Settings.of(keywords)
    return _runs.sweep(Prices.load(data, settings), settings, client, report)


def replay(
    data: Data, *, report: Path | bool | None = None, **keywords: Unpack[ReplayKeywords]
) -> Replay:
    """Runs one point, and returns its trades, every metric and its equity.

        ladder.replay(df, preset="sma-cross", params={"fast": 10, "slow": 50}).trades

    It takes the arguments of `sweep`, with one value for each parameter, but for `client` and those
    that choose rows. `params` may be a row of a sweep, as in `rows.iloc[0]`.
    """
    check_names("replay", keywords)
    settings = Settings.of(keywords).at_row().for_call("replay")
    return _runs.replay(Prices.load(data, settings), settings, report)


def validate(
    data: Data, *, report: Path | bool | None = None, **keywords: Unpack[ValidateKeywords]
) -> Validation:
    """Sweeps a grid, and checks in seven ways whether its winner is luck.

        ladder.validate(df, preset="sma-cross", fee="0.05%").verdict

    It takes the arguments of `sweep` but for `client` and those of the GPU. `folds`, `train` and
    `anchored` shape the walk-forward check, and `shuffles` limits the shuffle test.
    """
    check_names("validate", keywords)
    settings = Settings.of(keywords)
    return _runs.validate(Prices.load(data, settings), settings, report)


def read(data: Data, **keywords: Unpack[Reading]) -> pd.DataFrame:
    """The bars as Ladder reads them, from a vendor's file or from a frame.

    The index is their times, in order. The columns are those of `open`, `high`, `low`, `close` and
    `volume` that there are, and then the others, under the names that rules call them by. The
    keywords are the flags of `ladder inspect`.
    """
    check_names("read", keywords)
    return Prices.load(data, Settings.of(keywords)).frame()


def devices() -> pd.DataFrame:
    """The GPUs that a sweep can run on. `device=` takes one's number, or a part of its name."""
    return pd.DataFrame(_engine.devices(), columns=["name", "backend", "kind"]).rename_axis(
        "device"
    )
