"""Linear layers through oneDNN, which on AMD's processors is twice as fast as PyTorch's default."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


class Trainable(nn.Module):
    """A layer that has gradients."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, rows: Tensor) -> Tensor:
        weight, bias = self.linear.weight, self.linear.bias
        return torch.ops.aten.mkldnn_linear(rows.to_mkldnn(), weight, bias).to_dense()


class Frozen(nn.Module):
    """A layer whose weights are packed ahead, as `torch.compile` does when it freezes a model."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self.bias = linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")


def convert(model: nn.Module, replacement: Callable[[nn.Linear], nn.Module]) -> None:
    """Replace each wide linear layer, and have each ReLU work in place."""
    for name, child in model.named_children():
        if isinstance(child, nn.Linear) and child.out_features > 2:
            setattr(model, name, replacement(child))
        elif isinstance(child, nn.ReLU):
            child.inplace = True
        else:
            convert(child, replacement)
