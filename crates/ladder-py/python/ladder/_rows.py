"""From the engine's numbers to pandas frames."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ladder import _engine
from ladder._settings import Settings

try:
    from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]
except ImportError:
    create_dataframe_from_blocks = None

WHOLE_VALUES = re.compile(r"([-+\d\s,:/]|\.\.)*")
LARGEST_WHOLE = 2.0**53
ONE_ROW: Any = pd.RangeIndex(1)


class Columns:
    """The columns of a study's rows: the parameters, then the metrics."""

    def __init__(self, study: _engine.Study) -> None:
        params = dict(study.texts[2])
        self.params = list(params)
        headings, self._types = zip(*study.columns, strict=True)
        self.headings = pd.Index(headings)
        self._whole = [
            at for at, text in enumerate(params.values()) if WHOLE_VALUES.fullmatch(text)
        ]
        self.width = len(self._types)

    def frame(self, matrix: NDArray[np.float64]) -> pd.DataFrame:
        """A parameter is an integer if it was written as whole numbers, and is one in each row.

        One row takes a shorter way, since the usual one costs as much as the engine's work on it.
        """
        if len(matrix) == 1:
            (row,), index = matrix.tolist(), ONE_ROW.view()
            whole = [at for at in self._whole if row[at] % 1 == 0 and abs(row[at]) <= LARGEST_WHOLE]
        else:
            index = pd.RangeIndex(len(matrix))
            whole = [at for at in self._whole if is_whole(matrix[:, at])]
        blocks: list[Any] = [
            (matrix.T.take(places, 0).astype(kind, copy=False), places.copy())
            for kind, places in places_by_type(self._types, tuple(whole))
        ]
        if create_dataframe_from_blocks is None:
            columns = {at: values[i] for values, places in blocks for i, at in enumerate(places)}
            return pd.DataFrame({name: columns[at] for at, name in enumerate(self.headings)})
        frame: pd.DataFrame = create_dataframe_from_blocks(blocks, index, self.headings.view())
        return frame


def is_whole(values: NDArray[np.float64]) -> bool:
    return bool(((np.floor(values) == values) & (abs(values) <= LARGEST_WHOLE)).all())


@lru_cache
def places_by_type(
    types: tuple[str, ...], whole: tuple[int, ...]
) -> list[tuple[str, NDArray[np.intp]]]:
    own = ["int64" if at in whole else kind for at, kind in enumerate(types)]
    return [(kind, np.flatnonzero([one == kind for one in own])) for kind in set(own)]


def strategy_of(texts: "_engine.Texts", call: str) -> dict[str, Any]:
    """Every setting, as keywords of `call`."""
    return Settings(*map(dict, texts)).as_keywords(call)


def figures(values: Mapping[str, Any]) -> "pd.Series[float]":
    """Numbers by name, with NaN for one that has no value."""
    return pd.Series(values, dtype=float)
