"""The keywords that each call takes, and their types. Each is the flag of the same name."""

import datetime as dt
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Any
"""A pandas or Polars frame, a dict of arrays, one series or array of closes, or a path."""
Expression: TypeAlias = str | float | None
Moment: TypeAlias = str | int | dt.date | None
Zone: TypeAlias = str | dt.tzinfo | None
Values: TypeAlias = str | float | Iterable[str | float]
Point: TypeAlias = Mapping[str, Any]


class Progress(TypedDict, total=False):
    progress: bool | None


class Reading(Progress, total=False):
    columns: str | Mapping[str, str | int] | None
    date_order: Literal["dmy", "mdy"] | None
    decimal: Literal[".", ","] | None
    file_tz: Zone
    symbol: str | None
    adjusted: bool | None
    skip_bad_rows: bool | None
    holes: Literal["hold", "zero"] | None
    resample: str | None
    tz: Zone


class Running(Progress, total=False):
    engine: Literal["auto", "cpu", "gpu", "reference"] | None
    threads: int | None


class OnGpu(Running, total=False):
    device: str | int | None
    f32_metrics: bool | None


class Strategy(Running, total=False):
    preset: str | None
    strategy: Path | None
    params: Mapping[str, Values] | None
    let: Mapping[str, str | float] | None
    long: str | bool | None
    short: str | bool | None
    exit_long: str | bool | None
    exit_short: str | bool | None
    where: str | bool | None
    fill: Literal["next-open", "next-close", "close"] | None
    stop_loss: Expression
    take_profit: Expression
    trail: Expression
    max_bars: Expression
    flat_at: str | dt.time | None
    close_at_end: bool | None
    fee: Expression
    slippage: Expression
    size: Expression
    start: Moment
    end: Moment
    bars_per_year: float | None


class Sweeping(Strategy, total=False):
    sample: int | None
    seed: int | None
    shard: str | tuple[int, int] | None
    rank: str | None
    top: int | None
    min_trades: int | None
    metrics: str | Iterable[str] | None


class Validating(Sweeping, total=False):
    folds: int | None
    train: int | None
    anchored: bool | None


class ReplayKeywords(Reading, Strategy, total=False):
    pass


class SweepingOnGpu(Sweeping, OnGpu, total=False):
    pass


class SweepKeywords(Reading, SweepingOnGpu, total=False):
    pass


class ValidateKeywords(Reading, Validating, total=False):
    pass


class StudyKeywords(ValidateKeywords, OnGpu, total=False):
    pass


OF_CALL = {
    "read": Reading.__annotations__.keys(),
    "replay": ReplayKeywords.__annotations__.keys(),
    "sweep": SweepKeywords.__annotations__.keys(),
    "validate": ValidateKeywords.__annotations__.keys(),
    "Study": StudyKeywords.__annotations__.keys(),
    "Study.sweep": SweepingOnGpu.__annotations__.keys(),
    "Study.validate": Validating.__annotations__.keys(),
}
