"""The model and the tokenizer that a run starts from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import constants, file_exists, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from safetensors import SafetensorError
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.parsing.stored import CONFIG_FILE
from hf_compslu.parsing.torch_engine import without_progress_bars
from hf_compslu.training.arguments import CompSLUTrainingArguments
from hf_compslu.training.objective import Objective


def start_from(
    source: str,
    objective: type[Objective],
    corpus: Corpus,
    args: CompSLUTrainingArguments,
    tokenizer: PreTrainedTokenizerBase | None,
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """`source` is an encoder or a checkpoint. Without a `tokenizer`, its own is loaded."""
    with _loading(source):
        tokenizer = objective.load_tokenizer(source) if tokenizer is None else tokenizer
        return objective.build_model(source, tokenizer, corpus, args), tokenizer


def tokenizer_of(model: PreTrainedModel, objective: type[Objective]) -> PreTrainedTokenizerBase:
    if not (source := model.name_or_path or model.config.base_model):
        raise CompSLUError("pass the model's tokenizer as processing_class")
    with _loading(source):
        return objective.load_tokenizer(source)


@contextmanager
def _loading(source: str) -> Iterator[None]:
    # transformers would take a mistyped path for a malformed Hub id.
    if source.startswith((".", os.sep)) and not Path(source).exists():
        raise CompSLUError(f"cannot load {source}: no such file or folder")
    if Path(source).is_dir() and not Path(source, CONFIG_FILE).exists():
        raise CompSLUError(f"cannot load {source}: it has no {CONFIG_FILE}")
    try:
        with without_progress_bars(), _cache_alone_if_offline(source):
            yield
    except CompSLUError:
        raise
    except (OSError, SafetensorError, ValueError) as error:
        raise CompSLUError(f"cannot load {source}: {str(error).strip().splitlines()[0]}") from error


@contextmanager
def _cache_alone_if_offline(source: str) -> Iterator[None]:
    """With no network, the Hub's client would spend minutes in retries for optional files that the cache lacks."""
    before = constants.HF_HUB_OFFLINE
    if not Path(source).exists() and try_to_load_from_cache(source, CONFIG_FILE) and not _hub_answers(source):
        constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def _hub_answers(repository: str) -> bool:
    try:
        file_exists(repository, CONFIG_FILE)
    except Exception as error:  # Failures to connect are errors of whichever HTTP library the client uses.
        return isinstance(error, HfHubHTTPError)
    return True
