"""Running an export in ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import numpy as np

from hf_compslu.core.errors import CompSLUError
from hf_compslu.parsing.scoring import Arrays

ONNX_FILE = "model.onnx"
# The names that an export gives to the axes that differ between calls.
ROWS, TOKENS = "rows", "tokens"
# Python's share of the work leaves no use for more.
_MOST_DEFAULT_THREADS = 8
# The states of this many tokens stay in a core's own cache.
_TOKENS_IN_A_RUN = 192


def import_onnxruntime() -> Any:
    # Or else ONNX Runtime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError:
        raise CompSLUError("an export needs ONNX Runtime: pip install onnxruntime") from None
    return onnxruntime


class OnnxEngine:
    """Runs only rows of one length together. No row sees padding, so none has a result that depends on its batch."""

    def __init__(self, model: Path | bytes, threads: int | None = None) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        # Threads take whole rows. Sharing each small product among them costs about as much as it gains.
        options.intra_op_num_threads = 1
        self._threads = threads or min(_usable_cores(), _MOST_DEFAULT_THREADS)
        options.log_severity_level = 3
        # Each new shape would keep a plan of its own.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            model,
            options,
            providers=["CPUExecutionProvider"],
            # That fused kernel is not vectorised, and takes seven times as long as its two parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._inputs = {each.name: _batch_axes(each.shape) for each in self._session.get_inputs()}
        self._outputs = {each.name: _batch_axes(each.shape) for each in self._session.get_outputs()}

    @classmethod
    def load(cls, folder: Path, threads: int | None) -> Self:
        try:
            return cls(folder / ONNX_FILE, threads)
        except CompSLUError:
            raise
        except Exception as error:  # ONNX Runtime's errors share nothing narrower
            raise CompSLUError(f"cannot read {folder / ONNX_FILE}: {error}") from error

    def run(self, inputs: Arrays) -> Arrays:
        real = inputs["attention_mask"]
        if len(real) == 1 and real.all():
            return self._run({name: inputs[name] for name in self._inputs})
        runs = _plan_runs(real.sum(1).tolist())
        parts = [{name: inputs[name][run[:axes]] for name, axes in self._inputs.items()} for run in runs]
        # A pool that was kept would hang in a forked process.
        with ThreadPoolExecutor(self._threads) as pool:
            results = list(pool.map(self._run, parts))
        outputs: Arrays = {}
        for run, part in zip(runs, results, strict=True):
            for name, axes in self._outputs.items():
                if name not in outputs:
                    outputs[name] = np.zeros(real.shape[:axes] + part[name].shape[axes:], part[name].dtype)
                outputs[name][run[:axes]] = part[name]
        return outputs

    def _run(self, inputs: Arrays) -> Arrays:
        return dict(zip(self._outputs, self._session.run(list(self._outputs), inputs), strict=True))


def _batch_axes(shape: list[Any]) -> int:
    """How many of an array's leading axes are the batch's: none, its rows, or its rows and tokens."""
    return (ROWS in shape) + (TOKENS in shape)


def _plan_runs(lengths: list[int]) -> list[tuple[list[int], slice]]:
    """The rows and the tokens of each run, the largest first so that the threads finish together."""
    by_length: dict[int, list[int]] = {}
    for row, length in enumerate(lengths):
        by_length.setdefault(length, []).append(row)
    runs = []
    for length, rows in by_length.items():
        step = max(_TOKENS_IN_A_RUN // length, 1)
        runs += [(rows[start : start + step], slice(length)) for start in range(0, len(rows), step)]
    return sorted(runs, key=lambda run: -len(run[0]) * run[1].stop)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
