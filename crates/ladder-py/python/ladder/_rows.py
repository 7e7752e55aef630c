"""From the engine's numbers to pandas frames."""

import re
from collections.abc import Mapping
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

METRIC_TYPES: dict[str, type] = {"trades": np.int64, "ambiguous": np.int64, "ruined": np.bool_}
WHOLE_VALUES = re.compile(r"([-+\d\s,:/]|\.\.)*")
LARGEST_WHOLE = 2.0**53


class Columns:
    """The columns of a study's rows: the parameters, then the metrics."""

    def __init__(self, study: _engine.Study) -> None:
        params = dict(study.texts[2])
        self.params = list(params)
        self.headings = pd.Index(study.headings)
        self._whole = [
            at for at, text in enumerate(params.values()) if WHOLE_VALUES.fullmatch(text)
        ]
        self._types: list[type] = [np.float64] * len(params)
        self._types += [METRIC_TYPES.get(metric, np.float64) for metric in study.metrics]

    def frame(self, matrix: NDArray[np.float64]) -> pd.DataFrame:
        """A parameter is an integer if it was written as whole numbers, and is one in each row."""
        types, written_whole = self._types.copy(), matrix[:, self._whole]
        is_whole = (written_whole % 1 == 0) & (abs(written_whole) <= LARGEST_WHOLE)
        for at, holds in zip(self._whole, is_whole.all(axis=0).tolist(), strict=True):
            types[at] = np.int64 if holds else np.float64
        if create_dataframe_from_blocks is None:
            columns: list[Any] = [matrix[:, at].astype(kind) for at, kind in enumerate(types)]
            return pd.DataFrame(dict(zip(self.headings, columns, strict=True)), copy=False)
        # The usual constructor takes half as long as the engine does for one point.
        blocks = []
        for kind in set(types):
            places = np.array([at for at, own in enumerate(types) if own is kind])
            blocks.append((matrix.T[places].astype(kind, copy=False), places))
        rows, headings = pd.RangeIndex(len(matrix)), self.headings.view()
        frame: pd.DataFrame = create_dataframe_from_blocks(blocks, rows, headings)
        return frame


def strategy_of(texts: "_engine.Texts", call: str) -> dict[str, Any]:
    """Every setting, as keywords of `call`."""
    return Settings(*map(dict, texts)).as_keywords(call)


def figures(values: Mapping[str, Any]) -> "pd.Series[float]":
    """Numbers by name, with NaN for one that has no value."""
    return pd.Series(values, dtype=float)
