"""Running a checkpoint in PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from transformers import AutoModel, PreTrainedModel, logging

from hf_compslu.core.errors import CompSLUError
from hf_compslu.parsing.scoring import Arrays


@contextmanager
def without_progress_bars() -> Iterator[None]:
    """A bar for each load and save of a small model is noise."""
    previous = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)


class TorchEngine:
    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model

    @classmethod
    def load(cls, folder: Path, threads: int | None) -> Self:
        if threads is not None:
            torch.set_num_threads(threads)
        try:
            with without_progress_bars():
                model, report = AutoModel.from_pretrained(folder, trust_remote_code=False, output_loading_info=True)
        except (OSError, RuntimeError, SafetensorError) as error:
            raise CompSLUError(f"cannot read the weights in {folder}: {error}") from error
        if report["missing_keys"]:
            raise CompSLUError(f"the weights in {folder} lack {min(report['missing_keys'])}")
        return cls(model.to("cuda") if torch.cuda.is_available() else model)

    def run(self, inputs: Arrays) -> Arrays:
        outputs = self._forward(inputs)
        return {name: value.float().cpu().numpy() for name, value in outputs.items() if torch.is_tensor(value)}

    def last_attention(self, inputs: Arrays) -> NDArray[np.float32]:
        """(batch, tokens, tokens): the last layer's, averaged over its heads."""
        return self._forward(inputs, output_attentions=True).attentions[-1].mean(1).float().cpu().numpy()

    def _forward(self, inputs: Arrays, **options: Any) -> Any:
        device, training = self.model.device, self.model.training
        if training:
            self.model.eval()
        try:
            with torch.inference_mode():
                tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
                return self.model(**tensors, **options)
        finally:
            if training:
                self.model.train()
