"""The progress bar, in a terminal or a notebook."""

import sys
import time
import warnings
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from ladder._settings import Settings

# Work that ends sooner shows no bar, which would only flicker.
QUIET_SECONDS = 0.5
WITHOUT_UNIT = "{l_bar}{bar}| {remaining} left"


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


class Bar:
    """Called with the work done and the whole, which is 0 while it is not known."""

    def __init__(self, settings: "Settings", title: str, unit: str | None = " points") -> None:
        self._wanted: bool | None = settings.keywords.get("progress")
        self._title, self._unit = title, unit
        self._began = time.monotonic()
        self._shown: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self._shown is not None:
            # A run of several passes starts again from 0.
            if total != self._shown.total or done < self._shown.n:
                self._shown.reset(total)
            self._shown.update(done - self._shown.n)
        elif total and self._is_due():
            self._shown = self._open(done, total)

    def _is_due(self) -> bool:
        if self._wanted is not None:
            return self._wanted
        is_watched = in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
        return is_watched and time.monotonic() - self._began > QUIET_SECONDS

    def _open(self, done: int, total: int) -> Any:
        # Without ipywidgets it warns, and then draws the text bar that a notebook shows as well.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            from tqdm.auto import tqdm

        return tqdm(
            desc=self._title,
            total=total,
            initial=done,
            unit=self._unit or "",
            unit_scale=True,
            bar_format=None if self._unit else WITHOUT_UNIT,
            miniters=0,
            leave=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown is not None:
            self._shown.close()
