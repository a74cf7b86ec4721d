"""A model's own `forward` as an ONNX graph for rows without padding."""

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
    if attention_mask is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)
    merged = [states.transpose(1, 2).flatten(2) for states in (query, key, value)]
    settings = {"num_heads": query.size(1), "scale": float(kwargs.get("scaling") or query.size(3) ** -0.5)}
    attended = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention", merged, settings, dtype=query.dtype, shape=merged[0].shape, version=1
    )
    return attended, None


def _window_mask(local_size: int | None = None, **kwargs: Any) -> Tensor | None:
    """With no padding, only a sliding window hides anything."""
    return None if local_size is None else sdpa_mask(local_size=local_size, **kwargs)


AttentionInterface.register(_EXPORTED_ATTENTION, _fused_attention)
AttentionMaskInterface.register(_EXPORTED_ATTENTION, _window_mask)


class _Unpadded(nn.Module):
    def __init__(self, model: nn.Module, output_names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.output_names = output_names

    def forward(self, inputs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        outputs = self.model(**inputs, attention_mask=torch.ones_like(inputs["input_ids"]))
        return tuple(outputs[name] for name in self.output_names)


def trace(model: Any, example: Arrays, output_names: list[str]) -> onnx.ModelProto:
    """Follow `example`, whose arrays have rows and then tokens on their leading axes, through the model."""
    rows_and_tokens = example["input_ids"].shape
    inputs = {name: torch.from_numpy(array) for name, array in example.items() if name != "attention_mask"}
    free_axes = {
        name: dict.fromkeys(range(2 if tensor.shape[:2] == rows_and_tokens else 1), torch.export.Dim.DYNAMIC)
        for name, tensor in inputs.items()
    }
    with _prepared(model), _quiet_exporter():
        program = torch.onnx.export(
            _Unpadded(model, output_names).eval(),
            kwargs={"inputs": inputs},
            input_names=list(inputs),
            output_names=output_names,
            dynamic_shapes={"inputs": free_axes},
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    traced = program.model_proto
    if all(opset.domain != "com.microsoft" for opset in traced.opset_import):
        traced.opset_import.add(domain="com.microsoft", version=1)
    _skip_idle_reshapes(traced.graph)
    _relabel(traced.graph)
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


def _relabel(graph: onnx.GraphProto) -> None:
    """Name the free axes, mark the encoder's nodes, and drop the exporter's notes, which hold local paths."""
    [ids] = (value for value in graph.input if value.name == "input_ids")
    names = {axis.dim_param: name for axis, name in zip(ids.type.tensor_type.shape.dim, (ROWS, TOKENS), strict=True)}
    for value in (*graph.input, *graph.output):
        for axis in value.type.tensor_type.shape.dim:
            if axis.dim_param in names:
                axis.dim_param = names[axis.dim_param]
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
