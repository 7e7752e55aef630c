"""Each setting as a keyword, by the first command that takes it.

`cargo xtask docs` writes this file from the table of settings.
"""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import TypedDict


class InspectFlags(TypedDict, total=False):
    tz: str | dt.tzinfo | None
    columns: str | Mapping[str, str | int] | None
    date_order: str | None
    decimal: str | None
    file_tz: str | dt.tzinfo | None
    symbol: str | None
    adjusted: str | bool | None
    skip_bad_rows: str | bool | None
    holes: str | None
    resample: str | None
    encoding: str | None
    date_format: str | None
    stamped: str | None
    day_starts: str | dt.time | None
    week_starts: str | None


class ReplayFlags(TypedDict, total=False):
    long: str | bool | None
    short: str | bool | None
    exit_long: str | bool | None
    exit_short: str | bool | None
    fill: str | None
    stop_loss: str | float | None
    take_profit: str | float | None
    trail: str | float | None
    max_bars: str | float | None
    flat_at: str | dt.time | None
    close_at_end: str | bool | None
    fee: str | float | None
    slippage: str | float | None
    size: str | float | None
    start: str | int | dt.date | None
    end: str | int | dt.date | None
    bars_per_year: str | float | None
    where: str | bool | None
    stop_price: str | float | None
    target_price: str | float | None
    ratchet: str | bool | None
    entry_limit: str | float | None
    entry_stop: str | float | None
    no_reverse: str | bool | None
    cooldown: str | float | None
    carry: str | float | None
    positions: str | float | None
    score: str | float | None
    weight: str | float | None
    rebalance: str | bool | None
    leverage: str | float | None
    benchmark: str | None


class SweepFlags(TypedDict, total=False):
    sample: str | float | None
    seed: str | float | None
    shard: str | tuple[int, int] | None
    rank: str | None
    top: str | float | None
    min_trades: str | float | None
    metrics: str | Iterable[str] | None
    keep: str | bool | None
    pool: str | None
    checkpoint: str | None


class ValidateFlags(TypedDict, total=False):
    folds: str | float | None
    train: str | float | None
    anchored: str | bool | None
    shuffles: str | float | None
