"""The exceptions, and the warning that carries a note."""

import sys
import warnings
from collections.abc import Iterable


class LadderError(Exception):
    """Ladder could not do what was asked. The message is the one that the command prints."""

    __module__ = "ladder"


class InputError(LadderError, ValueError):
    """A keyword, a rule or the data is at fault. The command would exit with 2."""

    __module__ = "ladder"


class RunError(LadderError, RuntimeError):
    """The machine is at fault. The command would exit with 1."""

    __module__ = "ladder"


class Note(UserWarning):
    """Something was changed or assumed on the way, such as rows put in time order."""

    __module__ = "ladder"


def tell(notes: Iterable[str]) -> None:
    """Warns of each note, at the line that called this package."""
    for note in notes:
        frame, level = sys._getframe(), 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(note, Note, stacklevel=level)
