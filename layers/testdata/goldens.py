"""Writes goldens.json: what PyTorch gives for each case of goldens_test.go, in our names and layouts."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

type Param = Callable[..., Tensor]  # declares a parameter from its name and shape
type Case = Callable[[Param], Tensor]


def on_images(x: Tensor, f: Callable[[Tensor], Tensor]) -> Tensor:
    return f(x.movedim(-1, 1)).movedim(1, -1)


def conv(
    p: Param, shape: list[int], size: list[int], filters: int, groups: int = 1, **settings: int | tuple[int, int]
) -> Tensor:
    x, weight, bias = p("x", *shape), p("l.weight", *size, shape[-1] // groups, filters), p("l.bias", filters)
    f = functional.conv2d if len(size) == 2 else functional.conv1d
    return on_images(x, lambda x: f(x, weight.movedim((-1, -2), (0, 1)), bias, groups=groups, **settings))


def pool(p: Param, shape: list[int], f: Callable[[Tensor], Tensor]) -> Tensor:
    return on_images(p("x", *shape), f)


def batch_norm(p: Param, training: bool) -> Tensor:
    x, weight, bias = p("x", 3, 2, 2, 3), p("l.weight", 3), p("l.bias", 3)
    mean, variance = p("l.running_mean", 3, buffer=True), p("l.running_var", 3, buffer=True)
    return on_images(x, lambda x: functional.batch_norm(x, mean, variance, weight, bias, training))


def gate_weights(p: Param, name: str, gates: list[str], features: int, units: int) -> dict[str, Tensor]:
    def joined(kind: str, *shape: int) -> Tensor:
        return torch.cat([p(f"{name}.{gate}.{kind}", *shape).t() for gate in gates])

    state_bias = torch.zeros(units * len(gates))
    if gates == GRU_GATES:
        state_bias = torch.cat([state_bias[:-units], p(f"{name}.cell.state_bias", units)])
    return {
        "weight_ih": joined("input", features, units),
        "weight_hh": joined("state", units, units),
        "bias_ih": joined("bias", units),
        "bias_hh": state_bias,
    }


def recurrent(p: Param, module: nn.Module, gates: list[str], every_step: bool) -> Tensor:
    weights = {key + "_l0": value for key, value in gate_weights(p, "l", gates, 2, 3).items()}
    y: Tensor = torch.func.functional_call(module, weights, p("x", 2, 6, 2))[0]
    return y if every_step else y[:, -1]


def stacked(p: Param, kind: type[nn.Module], gates: list[str], layers: int, both: bool, every_step: bool) -> Tensor:
    """Packed sequences from a given state. The result is the output and then the final states, in one row."""
    weights: dict[str, Tensor] = {}
    for layer in range(layers):
        for way in ["", "reverse"] if both else [""]:
            name = ".".join(filter(None, ["l", f"l{layer}" if layer else "", way]))
            features = 2 * (1 + both) if layer else 3
            suffix = f"_l{layer}_reverse" if way else f"_l{layer}"
            weights |= {key + suffix: value for key, value in gate_weights(p, name, gates, features, 2).items()}
    start = tuple(p(part, layers * (1 + both), 3, 2) for part in (["h", "c"] if kind is nn.LSTM else ["h"]))
    x = rnn.pack_padded_sequence(p("x", 3, 5, 3), [2, 4, 1], batch_first=True, enforce_sorted=False)
    module = kind(3, 2, layers, bidirectional=both)
    y, final = torch.func.functional_call(module, weights, (x, start if kind is nn.LSTM else start[0]))
    final = final if kind is nn.LSTM else (final,)
    y = rnn.pad_packed_sequence(y, batch_first=True, total_length=5)[0]
    last = torch.cat(list(final[0][-1 - both :]), -1)
    return torch.cat([part.flatten() for part in (y if every_step else last, *final)])


def conv_transpose(
    p: Param, shape: list[int], size: list[int], filters: int, groups: int, **settings: int | tuple[int, int]
) -> Tensor:
    x, weight, bias = p("x", *shape), p("l.weight", *size, filters // groups, shape[-1]), p("l.bias", filters)
    weight = weight.permute(3, 2, 0, 1)
    return on_images(x, lambda x: functional.conv_transpose2d(x, weight, bias, groups=groups, **settings))


def group_norm(p: Param, shape: list[int], groups: int) -> Tensor:
    x, weight, bias = p("x", *shape), p("l.weight", shape[-1]), p("l.bias", shape[-1])
    return on_images(x, lambda x: functional.group_norm(x, groups, weight, bias))


def tied(p: Param) -> Tensor:
    weight = p("l.weight", 5, 2)
    return functional.linear(functional.embedding(TOKENS, weight).tanh(), weight)


def attention(p: Param, steps: int, memory_steps: int, **masks: Tensor) -> Tensor:
    x = p("x", 2, steps, 6)
    memory = p("memory", 2, memory_steps, 6) if memory_steps else x
    parts = ["query", "key", "value"]
    weights = {
        "in_proj_weight": torch.cat([p(f"l.{part}.weight", 6, 6).t() for part in parts]),
        "in_proj_bias": torch.cat([p(f"l.{part}.bias", 6) for part in parts]),
        "out_proj.weight": p("l.output.weight", 6, 6).t(),
        "out_proj.bias": p("l.output.bias", 6),
    }
    module = nn.MultiheadAttention(6, 2, batch_first=True)
    y: Tensor = torch.func.functional_call(module, weights, (x, memory, memory), masks)[0]
    return y


def rotated(x: Tensor, base: float, start: int = 0) -> Tensor:
    """Turn each pair as a complex number. The axes are batch, head, step and feature."""
    half = x.shape[-1] // 2
    angles = (start + torch.arange(x.shape[-2]))[:, None] * base ** (-torch.arange(half) / half)
    turned = torch.complex(*x.chunk(2, -1)) * torch.polar(torch.ones(()), angles)
    return torch.cat([turned.real, turned.imag], -1)


def by_head(x: Tensor, width: int) -> Tensor:
    return torch.movedim(torch.unflatten(x, -1, (-1, width)), 2, 1)


def grouped_attention(p: Param) -> Tensor:
    x, sizes = p("x", 2, 5, 8), {"query": 8, "key": 4, "value": 4}
    q, k, v = (by_head(x @ p(f"l.{part}.weight", 8, size), 2) for part, size in sizes.items())
    mixed = functional.scaled_dot_product_attention(rotated(q, 50), rotated(k, 50), v, is_causal=True, enable_gqa=True)
    return mixed.transpose(1, 2).flatten(2) @ p("l.output.weight", 8, 8)


def long_attention(p: Param) -> Tensor:
    """The queries stand at the places 65 to 67 of 70 keys, of which every third is masked."""
    q, k, v = by_head(p("x", 1, 3, 2), 1), by_head(p("keys", 1, 70, 1), 1), by_head(p("values", 1, 70, 1), 1)
    mask = torch.ones(3, 70, dtype=torch.bool).tril(65) & (torch.arange(70) % 3 > 0)
    return functional.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True).transpose(1, 2).flatten(2)


torch.set_default_dtype(torch.float64)
LATER = torch.ones(14, 14, dtype=torch.bool).triu(1)
PADDING = torch.tensor([[False, False, False, True], [False, True, False, False]])
LSTM_GATES = ["in", "forget", "cell", "out"]
GRU_GATES = ["reset", "update", "cell"]
TOKENS = torch.tensor([[3, 0, 3], [1, 3, 4]])

CASES: dict[str, Case] = {
    "conv": partial(conv, shape=[2, 5, 4, 1], size=[3, 3], filters=2, padding=1),
    "conv, valid": partial(conv, shape=[1, 4, 4, 5], size=[2, 2], filters=5),
    "conv, strided": partial(conv, shape=[2, 6, 5, 5], size=[3, 3], filters=2, stride=2, padding=2),
    "conv, unlike axes": partial(
        conv, shape=[1, 7, 6, 2], size=[2, 3], filters=3, stride=(3, 1), padding=(3, 1), dilation=(1, 2)
    ),
    "conv, grouped": partial(conv, shape=[1, 3, 3, 4], size=[2, 2], filters=6, groups=2),
    "conv 1D, depthwise": partial(conv, shape=[2, 4, 3], size=[3], filters=3, padding=1, groups=3),
    "conv 1D": partial(conv, shape=[2, 9, 2], size=[3], filters=3, stride=2, padding=1, dilation=2),
    "conv, depthwise": partial(conv, shape=[1, 4, 3, 3], size=[3, 3], filters=3, padding=1, stride=2, groups=3),
    "conv transposed": partial(
        conv_transpose, shape=[2, 2, 2, 3], size=[3, 3], filters=2, groups=1, stride=2, padding=1, output_padding=1
    ),
    "conv transposed, grouped with unlike axes": partial(
        conv_transpose,
        shape=[1, 2, 3, 4],
        size=[2, 3],
        filters=6,
        groups=2,
        stride=(3, 1),
        padding=(0, 1),
        dilation=(1, 2),
        output_padding=(2, 0),
    ),
    "upsample": partial(pool, shape=[2, 2, 3, 2], f=nn.Upsample(scale_factor=2)),
    "upsample, bilinear": partial(pool, shape=[1, 2, 3, 2], f=nn.Upsample(scale_factor=2, mode="bilinear")),
    "upsample 1D": partial(pool, shape=[2, 3, 2], f=nn.Upsample(scale_factor=3)),
    "max pool": partial(pool, shape=[2, 5, 4, 2], f=nn.MaxPool2d(2)),
    "max pool, overlapping": partial(pool, shape=[1, 5, 5, 2], f=nn.MaxPool2d(3, 2, 1)),
    "max pool of ties": lambda p: on_images(p("x", 1, 4, 4, 1, ties=True), nn.MaxPool2d(3, 1, 1)),
    "max pool 1D": partial(pool, shape=[2, 7, 2], f=nn.MaxPool1d(3)),
    "average pool": partial(pool, shape=[2, 5, 4, 2], f=nn.AvgPool2d(3, 2, 1)),
    "global average pool": lambda p: p("x", 2, 3, 2, 2).mean((1, 2)),
    "global max pool": lambda p: p("x", 2, 5, 2, ties=True).amax(1),
    "layer norm": lambda p: functional.layer_norm(p("x", 2, 2, 5), [5], p("l.weight", 5), p("l.bias", 5)),
    "rms norm": lambda p: functional.rms_norm(p("x", 2, 2, 5), [5], p("l.weight", 5), 1e-5),
    "group norm": partial(group_norm, shape=[2, 2, 2, 6], groups=2),
    "group norm of single channels": partial(group_norm, shape=[1, 4, 2], groups=2),
    "linear": lambda p: functional.linear(p("x", 2, 2, 3), p("l.weight", 3, 4).t()),
    "exact gelu": lambda p: functional.gelu(4 * p("x", 2, 9)),
    "tied output": tied,
    "positions up to": lambda p: p("x", 2, 3, 2) + p("l.weight", 5, 2)[:3],
    "mean squared error": lambda p: functional.mse_loss(p("x", 2, 3, 2), p("y", 2, 3, 2)),
    "cross-entropy": lambda p: functional.cross_entropy(p("x", 2, 3, 5).mT, TOKENS),
    "cross-entropy, ignoring": lambda p: functional.cross_entropy(p("x", 2, 3, 4).mT, TOKENS, ignore_index=4),
    "batch norm": partial(batch_norm, training=True),
    "batch norm, predicting": partial(batch_norm, training=False),
    "embedding": lambda p: functional.embedding(TOKENS, p("l.weight", 5, 2)),
    "positions": lambda p: p("x", 2, 3, 2) + p("l.weight", 3, 2),
    "packed elman": partial(stacked, kind=nn.RNN, gates=["cell"], layers=3, both=False, every_step=False),
    "packed lstm": partial(stacked, kind=nn.LSTM, gates=LSTM_GATES, layers=2, both=True, every_step=True),
    "packed gru": partial(stacked, kind=nn.GRU, gates=GRU_GATES, layers=1, both=True, every_step=False),
    "elman": partial(recurrent, module=nn.RNN(2, 3, batch_first=True), gates=["cell"], every_step=True),
    "lstm": partial(recurrent, module=nn.LSTM(2, 3, batch_first=True), gates=LSTM_GATES, every_step=False),
    "gru": partial(recurrent, module=nn.GRU(2, 3, batch_first=True), gates=GRU_GATES, every_step=True),
    "attention, causal": partial(attention, steps=14, memory_steps=0, attn_mask=LATER),
    "attention to a padded memory": partial(attention, steps=3, memory_steps=4, key_padding_mask=PADDING),
    "attention, grouped and rotary": grouped_attention,
    "attention from a start": long_attention,
    "rotary": lambda p: rotated(by_head(p("x", 2, 3, 12), 6), 10000, 4).transpose(1, 2).flatten(2),
}


def run(case: Case) -> dict[str, Any]:
    """The cost is the sum of the outputs, each times the cosine of its index."""
    torch.manual_seed(0)
    tensors: dict[str, Tensor] = {}
    record: dict[str, Any] = {"params": {}}

    def param(name: str, *shape: int, buffer: bool = False, ties: bool = False) -> Tensor:
        values = torch.randint(2, shape).double() if ties else torch.randint(8 if buffer else -999, 999, shape) / 1000
        record["params"][name] = {"shape": shape, "values": values.flatten().tolist()}
        tensors[name] = values.requires_grad_(not buffer)
        return values

    y = case(param)
    torch.autograd.backward((y.flatten() * torch.arange(y.numel()).cos()).sum())
    record["shape"], record["output"] = y.shape, y.flatten().tolist()
    for name, tensor in tensors.items():
        after = tensor if tensor.grad is None else tensor.grad
        record["params"][name]["next" if tensor.grad is None else "gradient"] = after.flatten().tolist()
    return record


lines = [f"{json.dumps(name)}: {json.dumps(run(case), separators=(',', ':'))}" for name, case in CASES.items()]
Path(__file__).with_name("goldens.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
