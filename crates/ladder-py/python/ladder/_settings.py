"""From keywords to the text of the flags, which the library checks as it does the command's."""

import datetime as dt
import difflib
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ladder import _engine
from ladder._errors import InputError
from ladder._keywords import OF_CALL, Data, OnGpu, Progress
from ladder._zones import zone_name

ENGINE_KEYWORDS = OnGpu.__annotations__.keys() - Progress.__annotations__.keys()
FLAGS = {name.replace("-", "_"): name for name in _engine.keys()}  # noqa: SIM118
KEYWORDS = {flag: name for name, flag in FLAGS.items()}
METRICS = frozenset(_engine.metrics() + _engine.extra_metrics())
UNIVERSE_FLAGS = ("positions", "weight", "pool")
LISTS = ("metrics", "columns", "shard")


@dataclass(frozen=True)
class Settings:
    """All that a call was told. The texts are by flag, let and parameter, each in order."""

    flags: dict[str, str] = field(default_factory=dict)
    lets: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    others: dict[str, Data] = field(default_factory=dict)
    """Each other symbol's path or frame. The engine gives a frame back as an empty path."""
    keywords: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(keywords: Mapping[str, Any]) -> "Settings":
        """The preset or strategy file, with the other keywords laid over it."""
        given = {name: value for name, value in keywords.items() if value is not None}
        if "threads" in given and not isinstance(given["threads"], numbers.Integral):
            raise TypeError(f"`threads` must be a whole number, and is {given['threads']!r}")
        if "device" in given:
            given["device"] = text("device", given["device"])
        if "preset" in given and "strategy" in given:
            raise InputError("`preset` cannot be used with `strategy`")
        base: _engine.Texts = ([], [], [], [])
        if "preset" in given:
            base = _engine.preset(given["preset"])
        elif "strategy" in given:
            base = _engine.strategy_file(os.path.expanduser(given["strategy"]))
        flags, lets, params, others = map(dict, base)
        flags |= {FLAGS[name]: flag_text(name, given[name]) for name in given if name in FLAGS}
        lets |= {name: text(f"let[{name!r}]", rule) for name, rule in pairs(given, "let")}
        params |= {name: values_text(name, values) for name, values in pairs(given, "params")}
        return Settings(flags, lets, params, others | dict(pairs(given, "others")), given)

    @property
    def texts(self) -> "_engine.Texts":
        tables = self.flags, self.lets, self.params, self.paths
        flags, lets, params, paths = (list(table.items()) for table in tables)
        return flags, lets, params, paths

    @property
    def paths(self) -> dict[str, str]:
        """Those of the other symbols that come from files."""
        return {
            name: os.path.expanduser(data)
            for name, data in self.others.items()
            if isinstance(data, str | os.PathLike) and data
        }

    @property
    def engine_keywords(self) -> dict[str, Any]:
        return {name: value for name, value in self.keywords.items() if name in ENGINE_KEYWORDS}

    @property
    def options(self) -> _engine.Options:
        return _engine.Options(**self.engine_keywords)

    @property
    def needs_a_universe(self) -> bool:
        return bool(self.flags.keys() & UNIVERSE_FLAGS)

    @property
    def is_ranked(self) -> bool:
        """As for the command, a strategy file's `rank` alone leaves the rows in grid order."""
        return "top" in self.flags or "rank" in self.keywords

    def for_call(self, call: str) -> "Settings":
        """Without the flags that `call` has no use for, as a strategy file may hold."""
        flags = {flag: text for flag, text in self.flags.items() if KEYWORDS[flag] in OF_CALL[call]}
        return replace(self, flags=flags)

    def at_point(self, values: Iterable[float]) -> "Settings":
        """With one value for each parameter."""
        pairs = zip(self.params.items(), values, strict=True)
        return replace(self, params={name: _engine.param_text(v, all) for (name, all), v in pairs})

    def at_row(self) -> "Settings":
        """Where `params` is a sweep's row: without its metrics, and in the units of its grid."""
        row = self.keywords.get("params", {})
        swept = getattr(row, "attrs", {}).get("strategy", {})
        params = Settings.of({**self.keywords, "params": None}).params
        grid = params | swept.get("params", {})
        used = set(re.findall(r"\w+", " ".join([*self.flags.values(), *self.lets.values()])))
        for heading, value in row.items():
            if heading in METRICS and (heading not in used or f"param_{heading}" in row):
                continue
            name = heading if heading in used else heading.removeprefix("param_")
            params[name] = self.params[heading]
            if isinstance(value, numbers.Real):
                params[name] = _engine.param_text(float(value), grid.get(name, ""))
        return replace(self, params=params).started_as(swept)

    def started_as(self, flags: Mapping[str, str]) -> "Settings":
        """With the bar that `start="warm"` came to for the grid of `flags`."""
        is_warm = self.flags.get("start", "").strip() == "warm" and "start" in flags
        return replace(self, flags=self.flags | {"start": flags["start"]}) if is_warm else self

    def as_keywords(self, call: str) -> dict[str, Any]:
        flags = {KEYWORDS[flag]: text for flag, text in self.for_call(call).flags.items()}
        others = {"others": self.paths} if self.paths else {}
        return {**flags, "let": self.lets, "params": self.params, **others}

    def code(self, call: str, data: str) -> str:
        """A call that repeats these settings."""
        keywords = self.as_keywords(call).items()
        listed = "".join(
            f", {key}={value!r}" for key, value in keywords if value and key != "others"
        )
        if self.others:
            shown = {name: name for name in self.others} | {
                n: repr(p) for n, p in self.paths.items()
            }
            listed += ", others={" + ", ".join(f"{n!r}: {code}" for n, code in shown.items()) + "}"
        return f"ladder.{call}({data}{listed})"

    def replay_pieces(self, data: str) -> list[str]:
        """The text around the parameters' values in a call that replays a point."""
        head = replace(self, params={}).code("replay", data).removesuffix(")")
        pieces = [f"', {name!r}: '" for name in self.params]
        return [head + ", params={" + pieces[0][3:], *pieces[1:], "'})"] if pieces else []


def check_names(call: str, keywords: Iterable[str]) -> None:
    known = OF_CALL[call]
    for name in keywords:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1, cutoff=0.75)
            hint = f": did you mean `{near[0]}`?" if near else ""
            raise TypeError(f"{call}() takes no keyword `{name}`{hint}")


def pairs(given: Mapping[str, Any], keyword: str) -> Iterable[tuple[str, Any]]:
    table = given.get(keyword, {})
    items = list(table.items()) if hasattr(table, "items") else None
    if items is None or not all(isinstance(name, str) for name, _ in items):
        raise TypeError(f"`{keyword}` must be a dict whose keys are names")
    return items


def text(what: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.path.expanduser(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, dt.tzinfo) and (name := zone_name(value)):
        return name
    advice = "; make it a column of the data, and name that" if hasattr(value, "shape") else ""
    raise TypeError(f"`{what}` must be text or a number, and is a {type(value).__name__}{advice}")


def flag_text(name: str, value: object) -> str:
    if name not in LISTS or isinstance(value, str) or not isinstance(value, Iterable):
        return text(name, value)
    if isinstance(value, Mapping):
        return ",".join(f"{role}={text(name, column)}" for role, column in value.items())
    return ("/" if name == "shard" else ",").join(text(name, item) for item in value)


def values_text(name: str, values: object) -> str:
    """A parameter's values. A range stays one, so that a long one takes no memory."""
    if isinstance(values, range) and values and values.step > 0:
        return f"{values[0]}..{values[-1]}" + (f":{values.step}" if values.step > 1 else "")
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    listed = [values] if is_one else list(values)  # type: ignore[call-overload]
    if not listed:
        raise InputError(f"the grid is empty: the parameter `{name}` has no values")
    # A parameter is a number, so a switch is 0 or 1.
    switched = (int(value) if isinstance(value, bool | np.bool_) else value for value in listed)
    return ",".join(text(f"params[{name!r}]", value) for value in switched)
