"""Writing results so that they appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hf_compslu.core.errors import CompSLUError


def check_free(path: Path, *, overwrite: bool = False, marker: str | None = None) -> None:
    """Refuse a path that holds something.

    `overwrite` frees a file, and a folder that holds the file `marker`: that is, an earlier output of the same kind.
    """
    if file := next(filter(Path.is_file, path.parents), None):
        raise CompSLUError(f"cannot write {path}: {file} is a file, not a folder")
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if path.is_dir() and (marker is None or not (path / marker).exists()):
        raise CompSLUError(f"{path} is a folder with other files in it; choose a new or empty one")
    if not overwrite:
        raise CompSLUError(f"{path} already exists; choose another path, or pass --overwrite to replace it")


@contextmanager
def staged(path: Path, *, overwrite: bool = False, marker: str | None = None) -> Iterator[Path]:
    """Yield a path at which to create a file or a folder. It takes the place of `path` if the block succeeds."""
    check_free(path, overwrite=overwrite, marker=marker)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", suffix=".partial", dir=target.parent) as folder:
        new, old = Path(folder, "new", target.name), Path(folder, "old")
        new.parent.mkdir()
        yield new
        check_free(path, overwrite=overwrite, marker=marker)
        if target.is_dir() or (target.exists() and new.is_dir()):
            target.rename(old)
        try:
            new.replace(target)
        except BaseException:
            if old.exists():
                old.rename(target)
            raise
