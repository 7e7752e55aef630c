"""Backtest parameter sweeps, with exactly the trades of a plain reference.

    import ladder

    rows = ladder.sweep(df, preset="sma-cross", fee="0.05%", top=20)
    ladder.replay(df, preset="sma-cross", params={"fast": 10, "slow": 50}).trades
    ladder.validate(df, preset="sma-cross").verdict

Keywords are the `ladder` command's flags, with `_` for `-`.
"""

import importlib as _importlib
import os as _os
import sys as _sys
import typing as _typing

from ladder import _engine
from ladder._errors import InputError, LadderError, Note, RunError

__version__: str = _engine.VERSION
__all__ = [
    "InputError",
    "LadderError",
    "Note",
    "Replay",
    "RunError",
    "Study",
    "Validation",
    "devices",
    "read",
    "replay",
    "sweep",
    "validate",
]

# Mesa's layer that orders GPUs by their displays prints an error where there is no desktop.
if _sys.platform == "linux" and not any(
    map(_os.environ.get, ("XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT"))
):
    _os.environ.setdefault("NODEVICE_SELECT", "1")

if _typing.TYPE_CHECKING:
    from ladder._calls import devices, read, replay, sweep, validate
    from ladder._results import Replay, Validation
    from ladder._study import Study
else:
    # The command and Dask's workers import this package too, and should not wait for pandas.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ladder' has no attribute {name!r}")
        home = "_calls" if name.islower() else "_study" if name == "Study" else "_results"
        module = _importlib.import_module(f"ladder.{home}")
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
