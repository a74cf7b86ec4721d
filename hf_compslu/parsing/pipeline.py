"""`pipeline("slu", model=...)`: the Parser behind the interface of transformers."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.parse import Parse
from hf_compslu.parsing.parser import ParseOptions, Parser, SchemaSource


class SLUPipeline(Pipeline):
    """A text gives a parse, a list gives a list, and a dataset or any other iterable gives an iterator.

    `schema`, `threshold` and the options of `Parser.parse` may be given here or with each call. Batching is automatic.
    """

    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False
    _load_tokenizer = True

    def __init__(
        self, *args: Any, schema: SchemaSource | None = None, threshold: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.parser = Parser.from_model(self.model, self.tokenizer).configured(schema, threshold)

    def __call__(
        self,
        inputs: Any,
        *,
        schema: SchemaSource | None = None,
        threshold: float | None = None,
        batch_size: int | None = None,
        num_workers: int | None = None,
        **options: Any,
    ) -> Parse | list[Parse] | Iterator[Parse]:
        parser = self.parser.configured(schema, threshold)
        options = self._forward_params | options
        if isinstance(inputs, str) or (isinstance(inputs, Mapping) and isinstance(inputs.get("text"), str)):
            return parser.parse(_text(inputs), **options)
        if isinstance(inputs, Mapping):
            raise CompSLUError(f"expected texts or a dataset but got a mapping of {list(inputs)}; pick one of them")
        if "text" in (getattr(inputs, "column_names", None) or ()):
            inputs = inputs["text"]
        parses = parser.parse_stream(map(_text, inputs), **options)
        return list(parses) if isinstance(inputs, list | tuple) else parses

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {name: value for name, value in options.items() if name in ParseOptions.__annotations__}, {}

    # The Parser encodes, runs and decodes as one step, so the stages around the model pass their input on.
    def preprocess(self, inputs: Any) -> str:
        return _text(inputs)

    def _forward(self, text: str, **options: Any) -> Parse:
        return self.parser.parse(text, **options)

    def postprocess(self, parse: Parse) -> Parse:
        return parse

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The base class would store this file as remote code, and the model would then need a trust flag.
        self.model.save_pretrained(save_directory, **kwargs)
        self.tokenizer.save_pretrained(save_directory)


def _text(row: Any) -> Any:
    if isinstance(row, Mapping) and "text" not in row:
        raise CompSLUError(f"expected a `text` column among {list(row)}")
    return row["text"] if isinstance(row, Mapping) else row


PIPELINE_REGISTRY.register_pipeline("slu", SLUPipeline, pt_model=AutoModel, type="text")
