"""How far an utterance lies from the training examples."""

import torch
from torch import Tensor, nn

_SHRINKAGE = 0.1


class Novelty(nn.Module):
    """The log of the Mahalanobis distance to the nearest intent, scaled so that training examples average 0."""

    def __init__(self, size: int, intents: int) -> None:
        super().__init__()
        self.whitening = nn.Buffer(torch.zeros(size, size))
        self.centres = nn.Buffer(torch.zeros(intents, size))

    def forward(self, features: Tensor) -> Tensor:
        """(batch, size) to (batch,)."""
        offsets = (features @ self.whitening).unsqueeze(1) - self.centres
        return (offsets.square().sum(2).amin(1) + 1e-6).log()

    @torch.no_grad()
    def fit(self, features: Tensor, intents: Tensor) -> None:
        """From the (examples, size) features and (examples,) intents of in-scope utterances."""
        rows, intents = features.cpu().double(), intents.cpu()
        counts = intents.bincount(minlength=len(self.centres))
        centres = rows.new_zeros(self.centres.shape).index_add_(0, intents, rows) / counts.clamp(min=1)[:, None]
        centres[counts == 0] = centres[intents[0]].clone()
        residuals = rows - centres[intents]
        covariance = residuals.T @ residuals / len(rows)
        covariance += (_SHRINKAGE * covariance.diagonal().mean() + 1e-9) * torch.eye(len(covariance))
        whitening = torch.linalg.cholesky(torch.linalg.inv(covariance))
        whitening /= ((residuals @ whitening).square().sum(1) + 1e-6).log().mean().exp().sqrt()
        self.whitening.copy_(whitening)
        self.centres.copy_(centres @ whitening)
