"""Which weights learn how fast."""

import re
from collections import defaultdict

import torch
from torch import nn

_LAYER = re.compile(r"\.layers?\.(\d+)\.")


def spread_learning_rates(
    optimizer: torch.optim.Optimizer, model: nn.Module, head_rate: float | None, bottom_share: float | None
) -> None:
    """Split the optimiser's groups. What is outside `model.encoder` is new, and learns at `head_rate`.

    In the encoder the rate falls layer by layer to `bottom_share` of the top one's, which keeps more of what
    pretraining taught.
    """
    names = {id(weight): name for name, weight in model.named_parameters()}
    layers = max(_depth(name) for name in names.values()) or 1
    groups = list(optimizer.param_groups)
    optimizer.param_groups.clear()
    for group in groups:
        by_rate = defaultdict(list)
        for weight in group["params"]:
            name = names[id(weight)]
            if name.startswith("encoder."):
                by_rate[group["lr"] * (bottom_share or 1) ** (1 - _depth(name) / layers)].append(weight)
            else:
                by_rate[group["lr"] if head_rate is None else head_rate].append(weight)
        # The rate that is logged is the first group's, so the one that `learning_rate` names goes first.
        for rate in sorted(by_rate, key=lambda rate: rate != group["lr"]):
            optimizer.add_param_group(group | {"params": by_rate[rate], "lr": rate})


def _depth(name: str) -> int:
    """The layer's number, from 1. The embeddings are at 0."""
    match = _LAYER.search(name) if name.startswith("encoder.") else None
    return int(match[1]) + 1 if match else 0
