"""Export tiny networks from PyTorch, with its outputs before and after a few steps of SGD.

Run it with torch, onnx and onnxscript installed. It writes into its own folder.
"""

import copy
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

HERE = Path(__file__).parent
ROWS, STEPS, RATE = 5, 3, 0.05


@dataclass
class Case:
    """A network, and the shape of one example."""

    network: nn.Module
    shape: tuple[int, ...]
    optimize: bool = True  # which would fold a batch norm into the layer before it
    named: bool = True  # the file keeps the weights under their own names


def module(forward: Callable[[nn.ModuleDict, Tensor], Tensor], **parts: nn.Module) -> nn.Module:
    """Return a module of the given parts."""
    network: nn.Module = type("Network", (nn.ModuleDict,), {"forward": forward})(parts)
    return network


def mlp() -> Case:
    layers = [nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, 6), nn.LayerNorm(6), nn.GELU(), nn.Linear(6, 5, bias=False)]
    return Case(nn.Sequential(*layers, nn.LeakyReLU(0.2), nn.Linear(5, 3), nn.LogSoftmax(1)), (4,))


def lenet() -> Case:
    def forward(m: nn.ModuleDict, x: Tensor) -> Tensor:
        x = functional.max_pool2d(functional.relu(m["conv1"](x)), 2)
        x = functional.avg_pool2d(torch.tanh(m["conv2"](x)), 2)
        y: Tensor = m["output"](x.view(x.size(0), -1))
        return y

    conv1, conv2 = nn.Conv2d(2, 3, 3, padding=1), nn.Conv2d(3, 4, (2, 3))
    return Case(module(forward, conv1=conv1, conv2=conv2, output=nn.Linear(16, 3)), (2, 10, 12))


def residual() -> Case:
    def forward(m: nn.ModuleDict, x: Tensor) -> Tensor:
        x = functional.relu6(m["norm1"](m["conv1"](x)))
        x = functional.silu(x + m["norm2"](m["conv2"](x)))
        x = torch.cat([functional.max_pool2d(x, 3, 2, ceil_mode=True), m["conv3"](x)], 1)
        y: Tensor = m["output"](m["norm3"](torch.flatten(functional.adaptive_avg_pool2d(x, 1), 1)))
        return y

    parts = {
        "conv1": nn.Conv2d(3, 4, 3, stride=2, padding=1, bias=False),
        "norm1": nn.BatchNorm2d(4),
        "conv2": nn.Conv2d(4, 4, 3, padding=2, dilation=2, bias=False),
        "norm2": nn.BatchNorm2d(4, momentum=0.3),
        "conv3": nn.Conv2d(4, 2, 2, stride=2),
        "norm3": nn.BatchNorm1d(6, eps=0.01),
        "output": nn.Linear(6, 2),
    }
    return Case(module(forward, **parts), (3, 8, 8), optimize=False)


def series() -> Case:
    def forward(m: nn.ModuleDict, x: Tensor) -> Tensor:
        x = functional.softplus(functional.elu(m["conv1"](x)))
        x = functional.avg_pool1d(x, 3, 2, 1, count_include_pad=False)
        x = functional.max_pool1d(functional.hardswish(m["conv2"](x)), 2).transpose(1, 2)
        x = torch.softmax(m["query"](x) @ x.transpose(1, 2) / 2, -1) @ x
        y: Tensor = m["output"](x.mean(1) + x[:, -1].pow(2) - (x.abs().sum(1) + 1).sqrt())
        return y

    conv1, conv2 = nn.Conv1d(2, 3, 4, padding="same"), nn.Conv1d(3, 4, 3, padding=1, padding_mode="reflect")
    return Case(module(forward, conv1=conv1, conv2=conv2, query=nn.Linear(4, 4), output=nn.Linear(4, 2)), (2, 12))


class Causal(nn.Module):
    """Attention with constants of every origin, which the exporter stores as it does weights."""

    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.query, self.mix = nn.Linear(4, 4), nn.Linear(4, 4, bias=False)
        self.gain = nn.Parameter(torch.randn(4))
        self.register_buffer("offset", torch.randn(4))

    def forward(self, x: Tensor) -> Tensor:
        x = x * torch.tensor([0.5, -1.0, 0.25, 1.5]) + self.offset + torch.arange(4) / 7
        x = functional.linear(x * self.gain, self.mix.weight * torch.ones(4, 4).tril())
        scores = self.query(x) @ x.transpose(1, 2) + torch.full((3, 3), -torch.inf).triu(1)
        return (scores.softmax(-1) + torch.ones(3, 3).tril() / 4) @ x / 4


def causal() -> Case:
    return Case(Causal(), (3, 4), named=False)


def twins() -> Case:
    """Equal weights, which the exporter merges, beside weights that really are tied."""

    def forward(m: nn.ModuleDict, x: Tensor) -> Tensor:
        y: Tensor = m["norm1"](m["tied"](m["copied"](m["norm2"](m["first"](m["norm1"](x))))))
        return y

    first, tied = nn.Linear(4, 4), nn.Linear(4, 4)
    nn.init.zeros_(first.bias)
    tied.weight = first.weight
    parts = {"norm1": nn.LayerNorm(4), "norm2": nn.LayerNorm(4), "copied": copy.deepcopy(first)}
    return Case(module(forward, first=first, tied=tied, **parts), (3, 4), named=False)


def export(name: str, case: Case, opset: int, dynamo: bool, batch: int | None) -> None:
    """Write a file for batches of one size, or of any."""
    path = HERE / f"{name}.{'dynamo' if dynamo else 'script'}{opset}.{'fixed' if batch else 'open'}.onnx"
    options: dict[str, Any] = {"do_constant_folding": False}
    if dynamo:
        options = {"optimize": case.optimize, "verbose": False, "external_data": False}
        options["dynamic_shapes"] = None if batch else ({0: "batch"},)
    elif not batch:
        options["dynamic_axes"] = {"x": {0: "batch"}}
    example = torch.zeros(batch or 2, *case.shape)
    torch.onnx.export(case.network, (example,), path, input_names=["x"], opset_version=opset, dynamo=dynamo, **options)
    model = onnx.load(path)
    for node in model.graph.node:  # the others hold the paths of the machine
        kept = [entry for entry in node.metadata_props if entry.key == "pkg.torch.onnx.fx_node"]
        node.ClearField("metadata_props")
        node.metadata_props.extend(kept)
        node.ClearField("doc_string")
    onnx.save(model, path)


def numbers(tensor: Tensor) -> list[float]:
    return [float(f"{x:.8g}") for x in tensor.flatten().tolist()]


def channels_last(weight: Tensor) -> Tensor:
    """Give a weight the axes of package layers."""
    return weight.permute(*range(2, weight.dim()), 1, 0) if weight.dim() > 1 else weight


def record(name: str, case: Case) -> None:
    """Write what the network predicts, before and after training."""
    network, x = case.network.double(), torch.randn(ROWS, *case.shape).mul(100).round().double() / 100
    before = network(x)
    y = torch.randn(before.shape).double()
    optimizer = torch.optim.SGD(network.train().parameters(), lr=RATE)
    for _ in range(STEPS):
        optimizer.zero_grad()
        ((network(x) - y).square().sum() / 2 / ROWS).backward()
        optimizer.step()
    weights = {key: numbers(channels_last(w)) for key, w in network.state_dict().items() if w.dim() > 0 and case.named}
    values = {key: numbers(t) for key, t in {"X": x, "Y": y, "Before": before, "After": network.eval()(x)}.items()}
    result = {"Rows": ROWS, "Steps": STEPS, "Rate": RATE, "Weights": weights, **values}
    (HERE / f"{name}.json").write_text(json.dumps(result, separators=(",", ":")) + "\n")


def main() -> None:
    warnings.simplefilter("ignore")
    for make in mlp, lenet, residual, series:
        torch.manual_seed(1)
        name, case = make.__name__, make()
        case.network.eval()
        export(name, case, 13, dynamo=False, batch=None)
        export(name, case, 20, dynamo=False, batch=1)
        export(name, case, 18, dynamo=True, batch=3)
        export(name, case, 21, dynamo=True, batch=None)
        record(name, case)
    for make in causal, twins:
        torch.manual_seed(1)
        name, case = make.__name__, make()
        case.network.eval()
        export(name, case, 21, dynamo=True, batch=None)
        record(name, case)


if __name__ == "__main__":
    main()
