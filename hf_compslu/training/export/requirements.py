"""What an export needs in order to run."""

from importlib.metadata import PackageNotFoundError, version

from hf_compslu import __version__

_GROUPS = {
    "Parsing": ("numpy", "onnxruntime", "python-dateutil", "rapidfuzz", "regex", "tokenizers", "wrapt"),
    "Numbers, durations, dates and time zones": ("dateparser", "text2num", "tzdata"),
    "The commands, and schema files": ("jinja2", "PyYAML", "rich", "typer"),
    "compslu serve": ("fastapi", "uvicorn"),
}


def requirements() -> str:
    """Pinned to the versions with which the export was checked."""
    lines = [f"# Written by hf_compslu {__version__}. Install that with `pip install --no-deps`, and then this file."]
    for purpose, names in _GROUPS.items():
        lines += ["", f"# {purpose}", *map(_pinned, names)]
    return "\n".join(lines) + "\n"


def _pinned(name: str) -> str:
    try:
        return f"{name}=={version(name)}"
    except PackageNotFoundError:
        return name
