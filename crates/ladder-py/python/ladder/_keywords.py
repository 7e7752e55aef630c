"""The keywords that each call takes, and their types. Each is the flag of the same name."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from ladder._flags import InspectFlags, ReplayFlags, SweepFlags, ValidateFlags

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Any
"""A pandas or Polars frame, a dict of arrays, one series or array of closes, or a path.

A portfolio or a pool also takes a folder, a list of paths, or a dict of those by symbol.
"""
Values: TypeAlias = str | float | Iterable[str | float]
Point: TypeAlias = Mapping[str, Any]


class Progress(TypedDict, total=False):
    progress: bool | None


class Reading(Progress, InspectFlags, total=False):
    pass


class Running(Progress, total=False):
    engine: Literal["auto", "cpu", "gpu", "reference"] | None
    threads: int | None


class OnGpu(Running, total=False):
    device: str | int | None
    f32_metrics: bool | None


class Strategy(Running, ReplayFlags, total=False):
    preset: str | None
    strategy: Path | None
    params: Mapping[str, Values] | None
    let: Mapping[str, str | float] | None
    others: Mapping[str, Data] | None


class Sweeping(Strategy, SweepFlags, total=False):
    pass


class Validating(Sweeping, ValidateFlags, total=False):
    pass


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
