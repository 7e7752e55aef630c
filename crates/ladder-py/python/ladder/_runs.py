"""A sweep, a replay or a validation of bars that are loaded."""

import json
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ladder import _engine, _report
from ladder._errors import InputError, tell
from ladder._keywords import Path
from ladder._prices import Prices
from ladder._progress import Bar
from ladder._results import Replay, Validation
from ladder._rows import Columns, strategy_of
from ladder._settings import Settings

if TYPE_CHECKING:
    from distributed import Client

# Some 25 GB on the way to a frame. Running out of memory would take a notebook's state with it.
MOST_ROWS = 100_000_000


def sweep(
    prices: Prices, settings: Settings, client: "Client | None", report: Path | bool | None
) -> pd.DataFrame:
    options, study = settings.options, compiled(prices, settings)
    points = study.most_points
    if points > MOST_ROWS and not settings.flags.keys() & {"top", "where", "min-trades", "keep"}:
        raise InputError(
            f"{points:,} rows are more than the limit of {MOST_ROWS:,} for a frame: "
            "keep the best with `top`, or let `ladder sweep --out` write them all"
        )
    if client is not None and "checkpoint" in settings.flags:
        raise InputError("`checkpoint` is for one machine, and Dask runs lost work again itself")
    deliver = _report.destination(report, prices, settings)
    ranked, surveyed = settings.is_ranked, deliver is not None
    with Bar(settings, "sweeping") as bar:
        if client is None:
            found, interruption = study.sweep(ranked, surveyed, options, bar)
        else:
            from ladder import _cluster

            found, interruption = _cluster.sweep(
                client, prices.bars, study, ranked, surveyed, settings.engine_keywords, bar
            )
    columns = Columns(study)
    rows = columns.frame(np.frombuffer(found.matrix()).reshape(-1, columns.width))
    run, notes = found.run()
    strategy = strategy_of(study.texts, "sweep")
    if not ranked and "score" not in study.metrics:
        # As a keyword it would sort the rows.
        del strategy["rank"]
    rows.attrs = {
        "strategy": strategy,
        "notes": prices.bars.notes + study.notes + notes,
        "run": json.loads(run),
    }
    if interruption is not None:
        interruption.rows = rows  # type: ignore[attr-defined]
        done = rows.attrs["run"]["points"]
        interruption.add_note(f"The exception's `rows` are those of the first {done:,} points.")
        raise interruption
    tell(notes)
    if deliver:
        deliver(found.page(partial(about, "sweep", prices, settings.started_as(strategy))))
    return rows


def replay(prices: Prices, settings: Settings, report: Path | bool | None) -> Replay:
    options = settings.options
    study = _engine.Study.for_replay(prices.bars, settings.texts, "where" in settings.keywords)
    tell(study.notes)
    deliver = _report.destination(report, prices, settings)
    settings = Settings(*map(dict, study.texts))
    result = Replay(study.replay(options), study, prices, about("replay", prices, settings, None))
    if deliver:
        deliver(result.to_html())
    return result


def validate(prices: Prices, settings: Settings, report: Path | bool | None) -> Validation:
    options, study = settings.options, compiled(prices, settings)
    deliver = _report.destination(report, prices, settings)
    with Bar(settings, "validating") as bar:
        found = study.validate(options, bar)
    settings = settings.started_as(dict(study.texts[0]))
    result = Validation(found, study, prices, about("validate", prices, settings, found.best))
    if deliver:
        deliver(result.to_html())
    return result


def compiled(prices: Prices, settings: Settings) -> _engine.Study:
    study = _engine.Study(prices.bars, settings.texts)
    tell(study.notes)
    return study


def about(
    call: str, prices: Prices, settings: Settings, best: list[float] | None
) -> "_engine.About":
    again = None if best is None else settings.at_point(best).code("replay", prices.code)
    pieces = settings.replay_pieces(prices.code)
    if "pool" in settings.flags:
        again, pieces = None, []
    return prices.name, settings.code(call, prices.code), again, prices.bars.notes, pieces
