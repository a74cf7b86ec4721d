"""An encoder's weights in int8, with activations scaled token by token.

ONNX Runtime's own dynamic quantiser takes one scale for a whole batch, so a text's result would depend on its
neighbours. A scale for each token is also more exact, and no unusual text can exceed it.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from hf_compslu.parsing.calibration import Floats
from hf_compslu.parsing.onnx_engine import OnnxEngine
from hf_compslu.parsing.scoring import Arrays
from hf_compslu.training.export.tracing import ENCODER_MARK, prune

# GELU never falls below -0.17, so nearly all of a byte can go to what is positive.
_GELU_FLOOR, _GELU_ZERO = 0.17, 16
_SMALLEST_TABLE_ROWS = 100


def quantise(model: onnx.ModelProto, examples: Sequence[Arrays]) -> onnx.ModelProto:
    """A copy in which the encoder's products and large embedding tables are int8. The heads stay in float32.

    `examples` are inputs of the model, one row each.
    """
    result = onnx.ModelProto()
    result.CopyFrom(model)
    quantiser = _Quantiser(result.graph)
    quantiser.rewrite(_channel_peaks(model, quantiser.normalised_states(), examples))
    prune(result.graph)
    return result


def _channel_peaks(model: onnx.ModelProto, names: list[str], examples: Sequence[Arrays]) -> dict[str, Floats]:
    """The largest magnitude that each channel of these states takes."""
    watched = onnx.ModelProto()
    watched.CopyFrom(model)
    watched.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names)
    engine = OnnxEngine(watched.SerializeToString())
    peaks: dict[str, Floats] = {}
    for outputs in map(engine.run, examples):
        for name in names:
            states = outputs[name].reshape(-1, outputs[name].shape[-1])
            peaks[name] = np.maximum(peaks.get(name, 0), np.abs(states).max(0))
    return peaks


def _smoothing(channel_peaks: Floats, weights: Floats) -> Floats:
    """What to divide each channel by, and multiply its weights by (SmoothQuant, Xiao et al. 2023).

    After a layer norm a few channels dwarf the rest, which would be left with only a few int8 steps.
    """
    sizes = np.sqrt(np.square(weights).mean(1))
    channel_peaks, sizes = (np.maximum(each, np.median(each) / 10 + 1e-12) for each in (channel_peaks, sizes))
    return np.sqrt(channel_peaks / sizes)


def _int8(weights: Floats, peaks: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(peaks, 1e-12) / 127
    return np.rint(weights / scales).astype(np.int8), scales


def _safe_peaks(weights: Floats) -> Floats:
    """For each column of (inputs, outputs): the largest weight, or the largest sum of an even row's and the next.

    Without VNNI, x86 adds each two neighbouring products in 16 bits, and clips. With such sums within 128, and
    activations within 255, nothing clips, so an export computes the same on every CPU.
    """
    paired = len(weights) // 2 * 2
    return np.abs(np.vstack([weights, weights[:paired:2] + weights[1::2]])).max(0)


class _Quantiser:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self._matrices = {
            tensor.name: numpy_helper.to_array(tensor)
            for tensor in graph.initializer
            if len(tensor.dims) == 2 and tensor.data_type == TensorProto.FLOAT
        }
        # The exporter leaves large or shared weights to be transposed at run time.
        for node in graph.node:
            if node.op_type == "Transpose" and node.input[0] in self._matrices:
                self._matrices[node.output[0]] = self._matrices[node.input[0]].transpose(node.attribute[0].ints)
        self._made_by = {output: node.op_type for node in graph.node for output in node.output}
        self._nodes: list[NodeProto] = []
        self._stored: dict[bytes, str] = {}

    def normalised_states(self) -> list[str]:
        """The inputs of products that come from a layer norm."""
        states = {node.input[0] for node in self._graph.node if self._is_product(node)}
        return sorted(name for name in states if self._made_by.get(name) == "LayerNormalization")

    def rewrite(self, state_peaks: dict[str, Floats]) -> None:
        # Query, key and value read the same states, so they become one product.
        products: dict[str, list[NodeProto]] = defaultdict(list)
        for node in filter(self._is_product, self._graph.node):
            products[node.input[0]].append(node)
        # A model may run its encoder twice. Both passes are smoothed alike, so that they share their weights.
        channel_peaks: dict[bytes, Floats] = {}
        for states, peaks in state_peaks.items():
            matrix = self._digest(products[states][0])
            channel_peaks[matrix] = np.maximum(channel_peaks.get(matrix, 0), peaks)
        for node in self._graph.node:
            if self._is_lookup(node):
                self._lookup(node)
            elif not self._is_product(node):
                self._nodes.append(node)
            elif node.input[0] in products:
                self._product(products.pop(node.input[0]), channel_peaks.get(self._digest(node)))
        del self._graph.node[:]
        self._graph.node.extend(self._nodes)

    def _digest(self, product: NodeProto) -> bytes:
        return hashlib.sha256(self._matrices[product.input[1]].tobytes()).digest()

    def _is_product(self, node: NodeProto) -> bool:
        return node.op_type == "MatMul" and node.doc_string == ENCODER_MARK and node.input[1] in self._matrices

    def _is_lookup(self, node: NodeProto) -> bool:
        table = self._matrices.get(node.input[0]) if node.op_type == "Gather" else None
        return table is not None and len(table) >= _SMALLEST_TABLE_ROWS

    def _lookup(self, node: NodeProto) -> None:
        vectors = self._matrices[node.input[0]]
        table, scales = _int8(vectors, np.abs(vectors).max(1, keepdims=True))
        rows = self._add("Cast", self._add("Gather", table, node.input[1]), to=TensorProto.FLOAT)
        self._add("Mul", rows, self._add("Gather", scales, node.input[1]), outputs=list(node.output))

    def _product(self, nodes: list[NodeProto], channel_peaks: Floats | None) -> None:
        states, last_axis = nodes[0].input[0], np.array([-1])
        parts = [self._matrices[node.input[1]] for node in nodes]
        merged = np.hstack(parts)
        if channel_peaks is not None:
            divisors = _smoothing(channel_peaks, merged)
            states, merged = self._add("Mul", states, 1 / divisors), merged * divisors[:, None]
        if self._made_by.get(states) == "Gelu":
            zero, steps = _GELU_ZERO, 255 - _GELU_ZERO
            peaks = self._add("Max", self._add("ReduceMax", states, last_axis), np.float32(_GELU_FLOOR * steps / zero))
        else:
            zero, steps = 128, 127
            peaks = self._add("ReduceMax", self._add("Abs", states), last_axis)
        rounded = self._add("QuantizeLinear", self._add("Div", states, peaks), np.float32(1 / steps), np.uint8(zero))
        weights, scales = _int8(merged, _safe_peaks(merged))
        outputs = [node.output[0] for node in nodes]
        product = self._add(
            "MatMulIntegerToFloat",
            *(rounded, weights, peaks, scales / steps, np.uint8(zero), np.zeros(weights.shape[1], np.int8)),
            domain="com.microsoft",
            outputs=outputs if len(nodes) == 1 else None,
        )
        if len(nodes) > 1:
            self._add("Split", product, np.array([part.shape[1] for part in parts]), axis=-1, outputs=outputs)

    def _add(self, operator: str, *inputs: Any, outputs: list[str] | None = None, **attributes: Any) -> str:
        """Add a node. An input is the name of a value, or an array to store."""
        names = [each if isinstance(each, str) else self._store(np.asarray(each)) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs or [f"int8_{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _store(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array)
        digest = hashlib.sha256(tensor.SerializeToString()).digest()
        if digest not in self._stored:
            tensor.name = self._stored[digest] = f"int8_constant_{len(self._stored)}"
            self._graph.initializer.append(tensor)
        return self._stored[digest]
