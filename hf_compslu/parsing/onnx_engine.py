"""Running an export in ONNX Runtime."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np

from hf_compslu.core.errors import CompSLUError
from hf_compslu.parsing.scoring import Arrays

ONNX_FILE = "model.onnx"
# The names that an export gives to the axes that differ between calls.
ROWS, TOKENS = "rows", "tokens"
# A small encoder gains nothing from more.
_MOST_DEFAULT_THREADS = 4


def import_onnxruntime() -> Any:
    # Or else ONNX Runtime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError:
        raise CompSLUError("an export needs ONNX Runtime: pip install 'hf_compslu[export]'") from None
    return onnxruntime


class OnnxEngine:
    """Runs only rows of one length together. No row sees padding, so none has a result that depends on its batch."""

    def __init__(self, model: Path | bytes, threads: int | None = None) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(_usable_cores(), _MOST_DEFAULT_THREADS)
        options.log_severity_level = 3
        # Each new shape would keep a plan of its own.
        options.enable_mem_pattern = False
        # On x86 without VNNI, the fastest int8 product overflows. This picks an exact one there, and only there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            model,
            options,
            providers=["CPUExecutionProvider"],
            # That fused kernel is not vectorised, and takes seven times as long as its two parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._inputs = {each.name: TOKENS in each.shape for each in self._session.get_inputs()}
        self._outputs = {each.name: TOKENS in each.shape for each in self._session.get_outputs()}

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
        if real.all():
            return self._run({name: inputs[name] for name in self._inputs})
        lengths = real.sum(1)
        outputs: Arrays = {}
        for length in set(lengths.tolist()):
            rows = np.flatnonzero(lengths == length)
            cells = {False: rows, True: (rows, slice(length))}
            part = self._run({name: inputs[name][cells[by_token]] for name, by_token in self._inputs.items()})
            for name, by_token in self._outputs.items():
                if name not in outputs:
                    shape = (*real.shape[: 1 + by_token], *part[name].shape[1 + by_token :])
                    outputs[name] = np.zeros(shape, part[name].dtype)
                outputs[name][cells[by_token]] = part[name]
        return outputs

    def _run(self, inputs: Arrays) -> Arrays:
        return dict(zip(self._outputs, self._session.run(list(self._outputs), inputs), strict=True))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
