"""A model's own `forward` as an ONNX graph, with fused attention."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from hf_compslu.models.kernels import ATTENTION
from hf_compslu.parsing.onnx_engine import ROWS, TOKENS
from hf_compslu.parsing.scoring import Arrays

ENCODER_MARK = "encoder"
_EXPORTED_ATTENTION = "compslu_onnx"
_OPSET = 21


def _fused_attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **kwargs: Any
) -> tuple[Tensor, None]:
    """Query, key and value are (batch, heads, tokens, head size)."""
    if attention_mask is not None and attention_mask.dim() > 2:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    merged = [states.transpose(1, 2).flatten(2) for states in (query, key, value)]
    attended = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        [*merged, None, attention_mask],
        {"num_heads": query.size(1), "scale": float(kwargs.get("scaling") or query.size(3) ** -0.5)},
        dtype=query.dtype,
        shape=merged[0].shape,
        version=1,
    )
    return attended, None


def _key_mask(attention_mask: Tensor | None = None, local_size: int | None = None, **kwargs: Any) -> Tensor | None:
    """(batch, tokens), as the fused attention takes it; or the full mask, for a sliding window."""
    if local_size is not None:
        return sdpa_mask(attention_mask=attention_mask, local_size=local_size, **kwargs)
    return None if attention_mask is None else attention_mask.int()


AttentionInterface.register(_EXPORTED_ATTENTION, _fused_attention)
AttentionMaskInterface.register(_EXPORTED_ATTENTION, _key_mask)


class _Outputs(nn.Module):
    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        outputs = self.model(**inputs)
        return tuple(outputs[name] for name in self.names)


def trace(scorer: Any) -> onnx.ModelProto:
    """The graph of a checkpoint's scorer. Its inputs and outputs have the names that they have in torch."""
    model = scorer.engine.model.cpu()
    # The tracer takes a size of 1 to be fixed. The second batch shows which axes are rows and tokens.
    batches = [[scorer.encoder.encode("a " * words)] * rows for rows, words in ((3, 9), (5, 11))]
    example, larger = map(scorer.inputs_to_trace, batches)
    outputs, larger_outputs = scorer.engine.run(example), scorer.engine.run(larger)
    with _prepared(model), _quiet_exporter():
        program = torch.onnx.export(
            _Outputs(model, list(outputs)).eval(),
            kwargs={"inputs": {name: torch.from_numpy(array) for name, array in example.items()}},
            input_names=list(example),
            output_names=list(outputs),
            dynamic_shapes={"inputs": {name: [torch.export.Dim.AUTO] * array.ndim for name, array in example.items()}},
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    traced = program.model_proto
    if all(opset.domain != "com.microsoft" for opset in traced.opset_import):
        traced.opset_import.add(domain="com.microsoft", version=1)
    _skip_idle_reshapes(traced.graph)
    _skip_full_masks(traced.graph)
    _name_axes(traced.graph, example | outputs, larger | larger_outputs)
    _replace_notes(traced.graph)
    prune(traced.graph)
    return traced


def prune(graph: onnx.GraphProto) -> None:
    """Drop the nodes and weights on which no output depends."""
    needed = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
        else:
            needed.update(graph.node[index].input)
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]


def _skip_idle_reshapes(graph: onnx.GraphProto) -> None:
    """The encoder splits its states into heads, and the fused attention wants them as they were."""
    shapes = {value.name: value.type.tensor_type.shape for value in graph.value_info}
    origins: dict[str, str] = {}
    same: dict[str, str] = {}
    for node in graph.node:
        node.input[:] = [same.get(name, name) for name in node.input]
        if node.op_type == "Reshape":
            origin = origins[node.output[0]] = origins.get(node.input[0], node.input[0])
            if origin in shapes and shapes[origin] == shapes.get(node.output[0]):
                same[node.output[0]] = origin


def _skip_full_masks(graph: onnx.GraphProto) -> None:
    """The engine never pads a row, so the mask that it is given hides nothing."""
    full = {"attention_mask"}
    for node in graph.node:
        if node.op_type == "Cast" and node.input[0] in full:
            full.add(node.output[0])
        elif node.op_type == "MultiHeadAttention" and node.input[-1] in full:
            del node.input[3:]


def _name_axes(graph: onnx.GraphProto, small: Arrays, large: Arrays) -> None:
    for value in (*graph.input, *graph.output):
        sizes = zip(small[value.name].shape, large[value.name].shape, strict=True)
        for axis, name, (before, after) in zip(value.type.tensor_type.shape.dim, (ROWS, TOKENS), sizes, strict=False):
            if before != after:
                axis.dim_param = name


def _replace_notes(graph: onnx.GraphProto) -> None:
    """Mark the encoder's nodes, and drop the exporter's own notes, which hold local paths."""
    for node in graph.node:
        if any(note.key == "namespace" and "/model.encoder" in note.value for note in node.metadata_props):
            node.doc_string = ENCODER_MARK
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]


@contextmanager
def _prepared(model: Any) -> Iterator[None]:
    encoder_config = model.encoder.config
    packing, attention = model.config.packing, encoder_config._attn_implementation
    model.config.packing = False
    if attention == ATTENTION:
        encoder_config._attn_implementation = _EXPORTED_ATTENTION
    try:
        yield
    finally:
        model.config.packing, encoder_config._attn_implementation = packing, attention


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """Its warnings concern torch's own internals."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
