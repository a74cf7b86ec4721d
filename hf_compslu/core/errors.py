"""Mistakes that a user can fix, and where they are."""

from typing import NamedTuple


class Location(NamedTuple):
    """A place in a user's data. Lines count from 1; in a spreadsheet or a dataset they are rows."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"


class CompSLUError(ValueError):
    """A user's mistake. The commands print its message, without a traceback."""

    def __init__(self, cause: str, location: Location | None = None) -> None:
        super().__init__(f"{location}: {cause}" if location else cause)
        self.cause = cause
        self.location = location
