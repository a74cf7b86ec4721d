"""Opening a stored model: a checkpoint or an export, in a folder or on the Hub."""

import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema
from hf_compslu.parsing.coach import CoachScorer
from hf_compslu.parsing.encoding import TextEncoder
from hf_compslu.parsing.joint import JointScorer
from hf_compslu.parsing.onnx_engine import ONNX_FILE, OnnxEngine
from hf_compslu.parsing.scoring import Engine, Scorer

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
TOKENIZER_FILE = "tokenizer.json"

SCORERS: dict[str, type[Scorer]] = {"compslu": JointScorer, "coach": CoachScorer}


def find_folder(model: str | os.PathLike[str]) -> Path:
    """The folder itself, or a Hub repository's files in the cache."""
    path = Path(model).expanduser()
    if path.is_dir():
        return path
    if not isinstance(model, str) or model.count("/") != 1 or path.parent.is_dir():
        raise CompSLUError(f"{model} is not a folder; give a model's folder, or a Hub id such as user/model")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(model, allow_patterns=["*.json", "*.safetensors", "*.onnx"]))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise CompSLUError(f"{model} is not a folder, and could not be fetched from the Hub: {reason}") from error


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / CONFIG_FILE
    try:
        config = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise CompSLUError(f"{folder} holds no model: it has no {CONFIG_FILE}") from None
    except ValueError as error:
        raise CompSLUError(f"{path} is damaged: {error}") from error
    if not isinstance(config, dict) or "format_version" not in config or "schema" not in config:
        raise CompSLUError(f"{folder} holds a model, but not one of hf_compslu; make one with `compslu train`")
    if config["format_version"] != FORMAT_VERSION or config.get("model_type") not in SCORERS:
        raise CompSLUError(
            f"{folder} holds a {config.get('model_type')} model of format version {config['format_version']!r}, which"
            " this release does not read; upgrade hf_compslu"
        )
    return config


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    except Exception as error:  # tokenizers raises nothing narrower
        raise CompSLUError(f"cannot read {folder / TOKENIZER_FILE}: {error}") from error


def open_engine(folder: Path, threads: int | None) -> Engine:
    if (folder / ONNX_FILE).exists():
        return OnnxEngine.load(folder, threads)
    if find_spec("torch") is None:
        raise CompSLUError(f"{folder} is a checkpoint, which needs torch; give the result of `compslu export` instead")
    # Imported on use: an export must run where torch is not installed.
    from hf_compslu.parsing.torch_engine import TorchEngine

    return TorchEngine.load(folder, threads)


def make_scorer(engine: Engine, tokenizer: Tokenizer, config: dict[str, Any]) -> Scorer:
    encoder = TextEncoder(tokenizer, config["max_tokens"], config.get("compounds"))
    return SCORERS[config["model_type"]](engine, encoder, Schema.from_dict(config["schema"]), config)
