"""Makes `load_dataset("compslu", ...)` find the builder.

`datasets` refuses loading scripts and has no plugin hook, so its private `dataset_module_factory` is wrapped, here
alone and for this one name. `setup.cfg` bounds the version.
"""

import hashlib
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

DATASET_NAME = "compslu"

_PACKAGE = Path(__file__).parents[1]


def register() -> None:
    """Call this once `datasets` is imported. A second call does nothing."""
    load, inspect = import_module("datasets.load"), import_module("datasets.inspect")
    original = load.dataset_module_factory
    if hasattr(original, "finds_compslu"):
        return

    @wraps(original)
    def factory(path: str, *args: Any, **kwargs: Any) -> Any:
        if path != DATASET_NAME:
            return original(path, *args, **kwargs)
        return load.DatasetModule("hf_compslu.corpora.builder", fingerprint(), {"dataset_name": DATASET_NAME})

    vars(factory)["finds_compslu"] = True
    for module in (load, inspect):
        vars(module)["dataset_module_factory"] = factory


def fingerprint() -> str:
    """A hash of the code that reads and splits the corpora, their pinned hashes included.

    `datasets` keys its cache on this and the config's name alone, and would otherwise serve stale rows.
    """
    digest = hashlib.sha256()
    for part in ("core", "formats", "corpora"):
        for path in sorted((_PACKAGE / part).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
