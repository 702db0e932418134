"""Writes a state dict for each network of torch_test.go, and what PyTorch predicts with it."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional


def images(m: nn.ModuleDict, x: Tensor) -> Tensor:
    x = x.reshape(-1, 6, 8, 2).movedim(-1, 1)
    x = functional.max_pool2d(m["norm"](m["conv"](x)).relu(), 2)
    return m["output"](m["hidden"](x.flatten(1).tanh()).relu())


def pooled(m: nn.ModuleDict, x: Tensor) -> Tensor:
    return m["output"](functional.avg_pool2d(x.reshape(-1, 4, 4, 3).movedim(-1, 1), 2).flatten(1))


def flat(m: nn.ModuleDict, x: Tensor) -> Tensor:
    return m["output"](x.reshape(-1, 2, 2, 3).movedim(-1, 1).flatten(1))


def series(m: nn.ModuleDict, x: Tensor) -> Tensor:
    return m["output"](m["conv"](x.reshape(-1, 6, 2).movedim(-1, 1)).flatten(1))


def normalised(m: nn.ModuleDict, x: Tensor) -> Tensor:
    x = m["norm"](x.reshape(-1, 5, 3).movedim(-1, 1))
    return m["output"](m["last"](m["hidden"](x.flatten(1))))


def tokens(m: nn.ModuleDict, x: Tensor) -> Tensor:
    x = m["embed"](x.long())
    x = m["norm"](x + m["attend"](x, x, x)[0])
    return m["output"](m["elman"](m["gru"](m["lstm"](x)[0])[0])[0].flatten(1))


def main() -> None:
    torch.manual_seed(0)
    # Several matrices are square, so that a shape cannot tell which way round they are.
    cases = {
        images: (
            torch.randn(3, 96),
            torch.float32,
            nn.ModuleDict(
                {
                    "conv": nn.Conv2d(2, 3, 3),
                    "norm": nn.BatchNorm2d(3),
                    "hidden": nn.Linear(18, 18),
                    "output": nn.Linear(18, 2),
                }
            ),
        ),
        pooled: (torch.randn(2, 48), torch.float64, nn.ModuleDict({"output": nn.Linear(12, 2)})),
        flat: (torch.randn(2, 12), torch.float32, nn.ModuleDict({"output": nn.Linear(12, 2)})),
        series: (
            torch.randn(3, 12),
            torch.bfloat16,
            nn.ModuleDict({"conv": nn.Conv1d(2, 3, 2), "output": nn.Linear(15, 2)}),
        ),
        tokens: (
            torch.randint(4, (3, 5)).float(),
            torch.float16,
            nn.ModuleDict(
                {
                    "embed": nn.Embedding(4, 4),
                    "attend": nn.MultiheadAttention(4, 2, batch_first=True),
                    "norm": nn.LayerNorm(4),
                    "lstm": nn.LSTM(4, 4, batch_first=True),
                    "gru": nn.GRU(4, 3, batch_first=True),
                    "elman": nn.RNN(3, 3, batch_first=True),
                    "output": nn.Linear(15, 2),
                }
            ),
        ),
        normalised: (
            torch.randn(2, 15),
            torch.float32,
            nn.ModuleDict(
                {
                    "norm": nn.BatchNorm1d(3),
                    "hidden": nn.Linear(15, 4),
                    "last": nn.BatchNorm1d(4),
                    "output": nn.Linear(4, 2),
                }
            ),
        ),
    }
    for forward, (x, dtype, module) in cases.items():
        for name, tensor in module.state_dict().items():
            if tensor.is_floating_point():
                tensor.uniform_(0.5 if "running_var" in name else -0.8, 0.8)
        path = Path(__file__).with_name(forward.__name__)
        save_file(module.to(dtype).state_dict(), path.with_suffix(".safetensors"))
        y = forward(module.double().eval(), x.double())
        path.with_suffix(".json").write_text(json.dumps({"x": x.tolist(), "y": y.tolist()}) + "\n")


if __name__ == "__main__":
    main()
