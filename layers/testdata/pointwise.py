"""Writes pointwise.jsonl: PyTorch's values and slopes of the activations and losses in ../pointwise_test.go.

Run `python pointwise.py` after adding a case. The Go tests need only its output.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

SIZES = [1e-3, 0.25, 1, 1.5, 2, 7, 30, 200, 1e30]
POINTS = [0, *SIZES, *(-x for x in SIZES)]
TARGET = torch.full([len(POINTS)], 0.25, dtype=torch.float64)

CASES: dict[str, Callable[[Tensor], Tensor]] = {
    "silu": F.silu,
    "leaky relu": lambda x: F.leaky_relu(x, 0.01),
    "softplus": lambda x: F.softplus(x, threshold=100),
    "absolute error": lambda x: F.l1_loss(x, TARGET, reduction="none"),
    "huber": lambda x: F.huber_loss(x, TARGET, reduction="none", delta=1.25),
}


def main() -> None:
    with Path(__file__).with_suffix(".jsonl").open("w") as file:
        for name, function in CASES.items():
            x = torch.tensor(POINTS, dtype=torch.float64, requires_grad=True)
            values = function(x)
            (slopes,) = torch.autograd.grad(values.sum(), x)
            line = {"name": name, "points": POINTS, "values": values.tolist(), "slopes": slopes.tolist()}
            print(json.dumps(line, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
