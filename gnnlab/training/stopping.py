"""Early stopping."""

import math
from itertools import chain

import torch
from torch import Tensor, nn


class EarlyStopping:
    """Records the weights at the lowest value of the criterion so far, and their epoch."""

    def __init__(self, model: nn.Module, patience: int | None) -> None:
        self.model = model
        self.patience = patience
        self.best_value = math.inf
        self.best_epoch = 0
        self.best_weights: dict[str, Tensor] | None = None

    def record_epoch(self, epoch: int, criterion_value: float) -> bool:
        """Return whether training should stop."""
        lacks_validation = math.isnan(criterion_value) and self.best_weights is None
        if self.patience is None or lacks_validation:
            self.best_epoch = epoch
            return False
        if criterion_value < self.best_value:
            self.best_weights = {name: tensor.detach().clone() for name, tensor in self._list_weights()}
            self.best_value = criterion_value
            self.best_epoch = epoch
        return epoch - self.best_epoch >= self.patience

    @torch.no_grad()
    def restore_weights(self) -> None:
        if self.best_weights is not None:
            for name, tensor in self._list_weights():
                tensor.copy_(self.best_weights[name])

    def _list_weights(self) -> chain[tuple[str, Tensor]]:
        return chain(self.model.named_parameters(), self.model.named_buffers())
