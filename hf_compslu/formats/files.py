"""Files as text."""

import re
from pathlib import Path

from hf_compslu.core.errors import CompSLUError, Location

MAX_FILE_BYTES = 256 * 2**20

_SURROGATE = re.compile("[\ud800-\udfff]")


class UnknownFormatError(CompSLUError):
    """A file that holds no training data. That is a mistake if the user named it, but usual inside a folder."""


def check_size(path: Path) -> None:
    if not path.is_file():
        raise CompSLUError("this is not a regular file" if path.exists() else "no such file", Location(str(path)))
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        cause = f"the file has {size / 2**20:,.0f} MiB; the limit is {MAX_FILE_BYTES // 2**20} MiB, so divide it"
        raise CompSLUError(cause, Location(str(path)))


def check_characters(text: str, location: Location) -> None:
    """JSON's escapes can spell half of a character, which can be neither tokenised nor saved."""
    if not text.isascii() and _SURROGATE.search(text):
        raise CompSLUError(f"{text[:60]!r} holds half of a character, as from a cut emoji", location)


def read_text(path: Path) -> str:
    """A UTF-8 file, with `\\n` for every kind of line end. Split it there: `splitlines` also cuts inside a line."""
    check_size(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        location = Location(str(path), error.object.count(b"\n", 0, error.start) + 1)
        raise CompSLUError('the file is not UTF-8; save it as UTF-8 (in Excel, "CSV UTF-8")', location) from None
