"""A checkpoint's encoder as one would run it without this package."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer, pipeline

import hf_compslu  # noqa: F401
from hf_compslu.parsing.onnx_engine import import_onnxruntime

BATCH = 32


def stock_tagger(checkpoint: Path) -> Any:
    """With the trained tag head: a random one would give the pipeline far more entities to gather."""
    ours = AutoModel.from_pretrained(checkpoint)
    config = ours.config.encoder_config
    config.id2label, config.label2id = ours.config.id2label, ours.config.label2id
    tagger = AutoModelForTokenClassification.from_config(config, attn_implementation="sdpa")
    tagger.base_model.load_state_dict(ours.encoder.state_dict())
    with torch.no_grad():
        bias = ours.tag_head(torch.zeros(config.hidden_size))
        weight = (ours.tag_head(torch.eye(config.hidden_size)) - bias).T
    tagger.classifier.load_state_dict({"weight": weight, "bias": bias})
    return tagger.eval()


class StockPipeline:
    def __init__(self, checkpoint: Path) -> None:
        tokenizer = AutoTokenizer.from_pretrained(checkpoint)
        self.parse = pipeline(
            "token-classification", stock_tagger(checkpoint), tokenizer=tokenizer, aggregation_strategy="simple"
        )

    def parse_batch(self, texts: Sequence[str]) -> Any:
        return self.parse(texts, batch_size=BATCH)


class PlainOnnx:
    """torch's export, in float32, with ONNX Runtime's default optimisations. It sorts by length and decodes nothing."""

    def __init__(self, checkpoint: Path, file: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
        self._tokenizer.enable_padding()
        if not file.exists():
            example = {name: torch.from_numpy(array) for name, array in self._inputs(["a b c", "a", "b"]).items()}
            free = dict.fromkeys(example, {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC})  # noqa: RUF024
            torch.onnx.export(stock_tagger(checkpoint), (), file, kwargs=example, dynamic_shapes=free, verbose=False)
        self._session = import_onnxruntime().InferenceSession(file)

    def parse(self, text: str) -> Any:
        return self._session.run(None, self._inputs([text]))

    def parse_batch(self, texts: Sequence[str]) -> Any:
        ordered = sorted(texts, key=lambda text: sum(self._tokenizer.encode(text).attention_mask))
        return [self._session.run(None, self._inputs(ordered[at : at + BATCH])) for at in range(0, len(texts), BATCH)]

    def _inputs(self, texts: list[str]) -> dict[str, Any]:
        encoded = self._tokenizer.encode_batch(texts) if len(texts) > 1 else [self._tokenizer.encode(texts[0])]
        return {
            "input_ids": np.array([each.ids for each in encoded]),
            "attention_mask": np.array([each.attention_mask for each in encoded]),
        }
