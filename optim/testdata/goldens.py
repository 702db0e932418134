"""Writes goldens.jsonl: how PyTorch trains the network of ../pytorch_test.go, one case on each line.

Run `python goldens.py` after adding a case. The Go tests need only its output.

The data and the starting weights follow from `numbers`, which the Go test repeats. A line holds each epoch's
rate and loss, and the last weights. The line "minimum" is for L-BFGS, and is found by Newton's method.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, optim
from torch.nn import functional as F
from torch.optim import lr_scheduler as lr

EPOCHS, BATCH, TRAINED, ROWS = 24, 4, 8, 12
SHAPES = {"hidden.weight": (2, 3), "hidden.bias": (3,), "output.weight": (3, 1), "output.bias": (1,)}

type Scheduling = Callable[[optim.Optimizer], Any]


class Case(NamedTuple):
    optimizer: Callable[[list[Tensor]], optim.Optimizer]
    clip: float | None = None
    frozen: str | None = None
    each_epoch: Scheduling | None = None
    each_step: Scheduling | None = None
    validated: bool = False


def numbers(seed: int, *shape: int) -> Tensor:
    i = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return torch.sin(seed + i * (i + 1) / 2).reshape(shape)


def warm_then_cosine(o: optim.Optimizer) -> lr.LRScheduler:
    return lr.SequentialLR(o, [lr.LinearLR(o, 0.1, total_iters=5), lr.CosineAnnealingLR(o, EPOCHS - 5)], [5])


sgd = partial(optim.SGD, lr=0.1)
cosine = partial(lr.CosineAnnealingLR, T_max=EPOCHS)
warm = partial(lr.LinearLR, start_factor=1 / 7, total_iters=6)
plateau = partial(lr.ReduceLROnPlateau, patience=1, factor=0.5)
CASES = {
    "sgd": Case(sgd),
    "momentum": Case(partial(optim.SGD, lr=0.01, momentum=0.9)),
    "nesterov": Case(partial(optim.SGD, lr=0.01, momentum=0.9, nesterov=True)),
    "nesterov, set": Case(partial(optim.SGD, lr=0.1, momentum=0.5, nesterov=True)),
    "rmsprop": Case(optim.RMSprop),
    "rmsprop, set": Case(partial(optim.RMSprop, lr=0.02, alpha=0.8, eps=0.01)),
    "adagrad": Case(optim.Adagrad),
    "adagrad, set": Case(partial(optim.Adagrad, lr=0.2, eps=0.01)),
    "adam": Case(optim.Adam),
    "adamw": Case(optim.AdamW),
    "clipped": Case(sgd, clip=0.3),
    "frozen": Case(partial(optim.AdamW, lr=0.05, weight_decay=0.5), frozen="hidden"),
    "clipped and frozen": Case(sgd, clip=0.2, frozen="output.weight"),
    "warmed up": Case(partial(optim.Adam, lr=0.05), each_step=warm),
    "warmed up, cosine": Case(sgd, each_step=warm, each_epoch=cosine),
    "step": Case(sgd, each_epoch=partial(lr.StepLR, step_size=5, gamma=0.5)),
    "cosine": Case(sgd, each_epoch=cosine),
    "warm-up": Case(sgd, each_epoch=partial(lr.LinearLR, start_factor=0.1, total_iters=5)),
    "warm-up, cosine": Case(sgd, each_epoch=warm_then_cosine),
    "plateau": Case(partial(optim.Adam, lr=0.5), each_epoch=plateau),
    "plateau, validated": Case(sgd, each_epoch=plateau, validated=True),
}


def train(case: Case) -> dict[str, list[float]]:
    x, y = numbers(1, ROWS, 2), numbers(2, ROWS, 1)
    w = {name: numbers(3 + i, *shape) for i, (name, shape) in enumerate(SHAPES.items())}
    free = [p.requires_grad_() for name, p in w.items() if not (case.frozen and name.startswith(case.frozen))]

    def loss(rows: slice) -> Tensor:
        hidden = torch.tanh(x[rows] @ w["hidden.weight"] + w["hidden.bias"])
        return F.mse_loss(hidden @ w["output.weight"] + w["output.bias"], y[rows]) / 2

    o = case.optimizer(free)
    each_epoch, each_step = (make(o) if make else None for make in (case.each_epoch, case.each_step))
    rates, losses = [], []
    for _ in range(EPOCHS):
        rates.append(o.param_groups[0]["lr"])
        mean = 0.0
        for row in range(0, TRAINED, BATCH):
            o.zero_grad()
            cost = loss(slice(row, row + BATCH))
            torch.autograd.backward(cost)
            if case.clip:
                torch.nn.utils.clip_grad_norm_(free, case.clip)
            o.step()
            mean += cost.item() * BATCH / TRAINED
            if each_step:
                each_step.step()
        losses.append(mean)
        if isinstance(each_epoch, lr.ReduceLROnPlateau):
            each_epoch.step(loss(slice(TRAINED, ROWS)).item() if case.validated else mean)
        elif each_epoch:
            each_epoch.step()
    weights = torch.cat([p.flatten() for p in w.values()]).tolist()
    return {"rates": [] if each_step else rates, "losses": losses, "weights": weights}


def minimum() -> dict[str, list[float]]:
    """Logistic regression on 600 rows with weights."""
    x, share = numbers(1, 600, 3), numbers(3, 600) + 1
    y = (x[:, 0] - x[:, 1] + numbers(2, 600) > 0.2).double()

    def loss(w: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(x @ w[:3] + w[3], y, weight=share / share.mean())

    w = torch.zeros(4, dtype=torch.float64)
    for _ in range(20):
        w = w - torch.linalg.solve(torch.func.jacrev(torch.func.grad(loss))(w), torch.func.grad(loss)(w))
    return {"losses": [loss(w).item()], "weights": w.tolist()}


def sparse_adam(optimizer: Callable[[list[Tensor]], optim.Optimizer]) -> dict[str, list[float]]:
    """The table of ../sparse_test.go. The last token of each row is read, but has a weight of 0."""
    table = numbers(3, 40, 2).requires_grad_()
    tokens = torch.tensor([[1, 1, 2], [5, 1, 0], [2, 7, 1], [7, 7, 5], [0, 39, 7], [2, 0, 3]])
    y, weights = numbers(2, 6, 2), torch.tensor([[1.0], [2.0], [0.0]])
    o = optimizer([table])
    for step in range(18):
        rows = slice(step % 3 * 2, step % 3 * 2 + 2)
        o.zero_grad()
        vectors = F.embedding(tokens[rows], table, sparse=True)
        torch.autograd.backward(((vectors * weights).sum(1) - y[rows]).square().sum() / 4)
        o.step()
    return {"weights": table.flatten().tolist()}


def main() -> None:
    results = {name: train(case) for name, case in CASES.items()} | {"minimum": minimum()}
    results["sparse adam"] = sparse_adam(optim.SparseAdam)
    results["sparse adam, set"] = sparse_adam(partial(optim.SparseAdam, lr=0.1, betas=(0.8, 0.9), eps=0.01))
    with Path(__file__).with_suffix(".jsonl").open("w") as file:
        for name, result in results.items():
            print(json.dumps({"name": name} | result, separators=(",", ":")), file=file)


if __name__ == "__main__":
    main()
