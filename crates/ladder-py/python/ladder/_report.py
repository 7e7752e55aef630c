"""A report's way to a file, or into a notebook."""

import html
import os
from collections.abc import Callable

from ladder import _engine
from ladder._errors import InputError
from ladder._keywords import Path
from ladder._prices import Prices
from ladder._progress import in_notebook
from ladder._settings import Settings

# A frame of its own keeps the page's styles and scripts apart from the notebook's.
INLINE = (
    '<div><iframe title="Ladder report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width: 100%; height: 80vh; border: 0; resize: vertical"></iframe></div>'
)


def inline(page: str) -> str:
    return INLINE.format(html.escape(page))


def destination(
    report: Path | bool | None, prices: Prices, settings: Settings
) -> Callable[[str], None] | None:
    """What takes the page, if one is wanted. A fault shows now, and not after the run."""
    if report is None or report is False:
        return None
    if report is True:
        if not in_notebook():
            raise InputError("`report=True` shows a report in a notebook: here, give it a path")
        return show
    path = os.path.expanduser(report)
    read = (*prices.paths, settings.keywords.get("strategy"), *settings.paths.values())
    inputs = [os.path.expanduser(file) for file in read if file]
    _engine.write_page(path, inputs, None)
    return lambda page: _engine.write_page(path, inputs, page)


def show(page: str) -> None:
    from IPython.display import display_html

    display_html(inline(page), raw=True)
