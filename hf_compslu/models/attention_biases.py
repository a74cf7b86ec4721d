"""What two baselines of Ray et al. (2023) add to the attention scores."""

import torch
from torch import Tensor, nn

_FARTHEST = 32


class RelativePositions(nn.Module):
    """Method 4 of Huang et al. (2020): both the query and the key meet a vector for the distance between them."""

    def __init__(self, layers: int, head_size: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.zeros(layers, 2 * _FARTHEST + 1, head_size))

    def forward(self, layer: int, query: Tensor, key: Tensor) -> Tensor:
        """(rows, heads, width, head size) twice, to (rows, heads, width, width). Packing changes no distance."""
        position = torch.arange(query.size(2), device=query.device)
        distance = (position[:, None] - position).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        vectors, shape = self.vectors[layer].T.to(query.dtype), (*query.shape[:3], -1)
        from_query = (query @ vectors).gather(3, distance.expand(shape))
        from_key = (key @ vectors).gather(3, distance.T.expand(shape)).transpose(2, 3)
        return (from_query + from_key) * query.size(3) ** -0.5


def tree_bias(distances: Tensor) -> Tensor:
    """Added to the scores, it weights attention by 1 / (1 + distance in the dependency tree)."""
    return -distances.float().log1p()
