"""A strategy on some bars, kept ready between calls."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from ladder import _engine, _runs
from ladder._errors import InputError, tell
from ladder._keywords import Data, Path, Point, StudyKeywords, SweepingOnGpu, Validating
from ladder._prices import Prices
from ladder._progress import Bar
from ladder._results import Replay, Validation
from ladder._rows import Columns
from ladder._settings import METRICS, Settings, check_names, values_text

if TYPE_CHECKING:
    from distributed import Client


class Compiled(NamedTuple):
    settings: Settings
    study: _engine.Study
    columns: Columns
    defaults: dict[str, float]
    """The value of each parameter that has only one."""


class Study:
    """A strategy on some bars, for an optimiser to ask about a few points at a time.

    It takes the keywords of `ladder.sweep`. The data is read and checked once. `params` may be left
    out, and the first point then names the parameters.

    Between calls it keeps up to `cache_mb` megabytes of indicators and conditions, which change
    no result. Several threads may call it at once.
    """

    __module__ = "ladder"

    def __init__(self, data: Data, *, cache_mb: float = 256, **keywords: Unpack[StudyKeywords]):
        check_names("Study", keywords)
        if not 0 <= cache_mb < 1e12:
            raise InputError(f"`cache_mb` must be a size of 0 or more, and is {cache_mb}")
        self._settings = Settings.of(keywords)
        self._options = self._settings.options
        self._data, self._prices = data, Prices.load(data, self._settings)
        self._budget_bytes = int(cache_mb * 1e6)
        self._compiled: Compiled | None = None
        try:
            self._compile({})
        except InputError as error:
            if "params" in self._settings.keywords or not str(error).startswith("unknown name"):
                raise

    @property
    def cached_mb(self) -> float:
        """The megabytes that the kept tables and indicators now take."""
        return self._compiled.study.cache_bytes / 1e6 if self._compiled else 0.0

    def evaluate(self, points: Iterable[Point] | Point | pd.DataFrame) -> pd.DataFrame:
        """A row for each point, in their order: its parameters, then its metrics.

        A point is a dict of values, on or off the grid, and `where` drops none. It may leave out a
        parameter that has one value. A frame of points may be a sweep's rows.
        """
        if isinstance(points, pd.DataFrame):
            listed: list[Any] = points.to_dict("records")
        else:
            listed = [points] if isinstance(points, Mapping | pd.Series) else list(points)
        compiled = self._compiled or self._compile(listed[0] if listed else {})
        values = [values_of(compiled, point) for point in listed]
        with Bar(self._settings, "evaluating") as bar:
            rows = compiled.study.evaluate(values, self._options, bar)
        return compiled.columns.frame(
            np.ndarray((len(values), compiled.columns.width), float, rows)
        )

    def replay(self, point: Point | None = None, *, report: Path | bool | None = None) -> Replay:
        """The trades and every metric of one point, which may be a row of a sweep."""
        point = {} if point is None else point
        compiled = self._compiled or self._compile(point)
        settings = compiled.settings.at_point(values_of(compiled, point))
        # As in `evaluate`, the point need not meet `where`.
        keywords = {name: value for name, value in settings.keywords.items() if name != "where"}
        return _runs.replay(self._prices, replace(settings, keywords=keywords), report)

    def sweep(
        self,
        *,
        client: "Client | None" = None,
        report: Path | bool | None = None,
        **keywords: Unpack[SweepingOnGpu],
    ) -> pd.DataFrame:
        """`ladder.sweep` on these bars, with `keywords` laid over the study's."""
        check_names("Study.sweep", keywords)
        return _runs.sweep(*self._with(keywords), client, report)

    def validate(
        self, *, report: Path | bool | None = None, **keywords: Unpack[Validating]
    ) -> Validation:
        """`ladder.validate` on these bars, with `keywords` laid over the study's."""
        check_names("Study.validate", keywords)
        return _runs.validate(*self._with(keywords), report)

    def __repr__(self) -> str:
        return self._settings.code("Study", f"<{len(self._prices.bars)} bars>")

    def _with(self, keywords: Mapping[str, Any]) -> tuple[Prices, Settings]:
        """Parameters, lets and other symbols are replaced one by one, as flags replace a file's.

        A strategy file that reads the data in another way has it read again.
        """
        own, given = self._settings, {**self._settings.keywords, **keywords}
        if keywords.get("preset") is not None or keywords.get("strategy") is not None:
            given |= {name: keywords.get(name) for name in ("preset", "strategy")}
        for name, texts in [("params", own.params), ("let", own.lets), ("others", own.others)]:
            given[name] = {key: texts[key] for key in dict(own.keywords.get(name, {}))}
            if keywords.get(name) is not None:
                given[name] |= {**keywords[name]}
        settings = Settings.of(given)
        read = [
            (
                one.for_call("read").flags,
                one.needs_a_universe,
                one.paths,
                {n: id(data) for n, data in one.others.items() if n not in one.paths},
            )
            for one in (own, settings)
        ]
        return self._prices if read[0] == read[1] else Prices.load(self._data, settings), settings

    def _compile(self, first_point: Point) -> Compiled:
        settings = self._settings
        named = {name: value for name, value in items(first_point) if name not in METRICS}
        new = {
            name: values_text(name, named[name]) for name in named if name not in settings.params
        }
        settings = replace(settings, params=settings.params | new)
        study = _engine.Study(self._prices.bars, settings.texts, self._budget_bytes)
        tell(study.notes)
        settings = settings.started_as(dict(study.texts[0]))
        axes = zip(settings.params, study.axes, strict=True)
        defaults = {name: first for name, (count, first) in axes if count == 1 and name not in new}
        self._compiled = Compiled(settings, study, Columns(study), defaults)
        return self._compiled


def items(point: Point) -> Iterable[tuple[str, Any]]:
    if not hasattr(point, "items"):
        raise TypeError(f"a point must be a dict of values, and is a {type(point).__name__}")
    return point.items()


def values_of(compiled: Compiled, point: Point) -> list[float]:
    names, given = compiled.columns.params, dict(items(point))
    if given.keys() != set(names):
        # A row has its metrics too, and `param_` before a parameter that has a metric's name.
        renamed = dict(zip(compiled.columns.headings, names, strict=False))
        given = compiled.defaults | {
            renamed.get(name, name): value
            for name, value in given.items()
            if name in renamed or name not in METRICS or f"param_{name}" not in given
        }
        if unknown := [name for name in given if name not in names and name not in METRICS]:
            known = ", ".join(names) or "none"
            raise InputError(f"a point has `{unknown[0]}`, and the parameters are {known}")
        if missing := [name for name in names if name not in given]:
            raise InputError(f"a point needs a value for the parameter `{missing[0]}`")
    try:
        return [float(given[name]) for name in names]
    except (TypeError, ValueError):
        raise InputError(f"a point needs one number for each parameter, and is {given}") from None
