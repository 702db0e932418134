"""The twins of the networks in bench/deep.go and large.go, for PyTorch and for JAX. Each maps rows to logits."""

from collections.abc import Callable
from typing import Any

import gpt
import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import lax
from torch import nn

type Tree = Any  # JAX's nested lists and tuples of arrays


class Apply(nn.Module):
    def __init__(self, f: Callable[[Any], torch.Tensor]) -> None:
        super().__init__()
        self.f = f

    def forward(self, x: object) -> torch.Tensor:
        return self.f(x)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(128), nn.LayerNorm(128)
        self.qkv, self.output = nn.Linear(128, 3 * 128), nn.Linear(128, 128)
        self.mix = nn.Sequential(
            nn.Linear(128, 512), nn.GELU(), nn.Linear(512, 128)
        )  # its exact GELU is its faster one

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm1(x)).view(-1, 64, 3, 4, 32).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.output(mixed.transpose(1, 2).reshape(x.shape))
        y: torch.Tensor = x + self.mix(self.norm2(x))
        return y


class Recommender(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.users, self.items = (nn.Embedding(TOKENS["recommender"], 64, sparse=True) for _ in range(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = (self.users(x[:, 0]) * self.items(x[:, 1])).sum(1, keepdim=True)
        return y


def images(side: int, channels: int) -> nn.Module:
    return Apply(lambda x: x.view(-1, side, side, channels).permute(0, 3, 1, 2))


def block(channels: int, filters: int, size: int = 3, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    conv = nn.Conv2d(channels, filters, size, stride, size // 2, groups=groups, bias=False)
    return [conv, nn.BatchNorm2d(filters), relu]


SEPARABLE_BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1)]  # filters and stride


def separable() -> list[nn.Module]:
    layers, width = [images(64, 3), *block(3, 32, stride=2)], 32
    for filters, stride in SEPARABLE_BLOCKS:
        layers += [*block(width, width, stride=stride, groups=width), *block(width, filters, 1)]
        width = filters
    return [*layers, pixel_mean, nn.Linear(width, 10)]


def gorgonia_convnet() -> list[nn.Module]:
    layers = [images(28, 1)]
    for channels, filters in [(1, 32), (32, 64), (64, 128)]:
        layers += [nn.Conv2d(channels, filters, 3, padding=1, bias=False), relu, halve, nn.Dropout(0.2)]
    return [*layers, nn.Flatten(), nn.Linear(1152, 625, False), relu, nn.Dropout(0.55), nn.Linear(625, 10, False)]


relu, halve = nn.ReLU(inplace=True), nn.MaxPool2d(2)
pixel_mean, last_step = Apply(lambda y: y.mean((2, 3))), Apply(lambda y: y[0][:, -1])

# The networks whose inputs are whole numbers, and how many there are.
TOKENS = {"recommender": 1_000_000, "lstm-long": 10_000, "gpt": gpt.VOCABULARY, "gpt-long": gpt.VOCABULARY}

TORCH_NETWORKS: dict[str, Callable[[], list[nn.Module]]] = {
    "lenet": lambda: [
        *(images(28, 1), nn.Conv2d(1, 6, 5, padding=2), relu, halve, nn.Conv2d(6, 16, 5), relu, halve),
        *(nn.Flatten(), nn.Linear(400, 120), relu, nn.Linear(120, 84), relu, nn.Linear(84, 10)),
    ],
    "lstm": lambda: [
        *(Apply(lambda x: x.view(-1, 32, 16)), nn.LSTM(16, 128, batch_first=True)),
        *(last_step, nn.Linear(128, 10)),
    ],
    "transformer": lambda: [
        *(Apply(lambda x: x.view(-1, 64, 128)), Block()),
        *(Apply(lambda y: y.mean(1)), nn.Linear(128, 10)),
    ],
    "convnet": lambda: [
        *(images(32, 3), *block(3, 32), halve, *block(32, 64), halve, *block(64, 128)),
        *(pixel_mean, nn.Linear(128, 10)),
    ],
    "recommender": lambda: [Recommender()],
    "lstm-long": lambda: [
        *(nn.Embedding(TOKENS["lstm-long"], 128), nn.LSTM(128, 128, 2, batch_first=True)),
        *(last_step, nn.Linear(128, 10)),
    ],
    "separable": separable,
    "gpt": lambda: [gpt.Torch(128)],
    "gpt-long": lambda: [gpt.Torch(2048)],
    "gorgonia-convnet": gorgonia_convnet,
    "gorgonia-convnet-outputs": gorgonia_convnet,
}


def torch_network(name: str) -> nn.Module:
    """Images and filters lie with their channels last, which is PyTorch's faster layout on a CPU."""
    network = nn.Sequential(*TORCH_NETWORKS[name]())
    for parameter in network.parameters():
        if parameter.dim() == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)
    return network


def dense(p: Tree, x: jax.Array) -> jax.Array:
    return jnp.dot(x, p[0]) + p[1]


def conv(filters: jax.Array, x: jax.Array, padding: str, stride: int = 1) -> jax.Array:
    return lax.conv_general_dilated(x, filters, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC"))


def halved(x: jax.Array) -> jax.Array:
    images, side, _, channels = x.shape
    return x.reshape(images, side // 2, 2, side // 2, 2, channels).max((2, 4))


def normalised(p: Tree, x: jax.Array, axes: tuple[int, ...]) -> jax.Array:
    """The running statistics of a batch normalisation are left out, to JAX's advantage."""
    y: jax.Array = jax.nn.standardize(x, axes) * p[0] + p[1]
    return y


def lenet(p: Tree, x: jax.Array) -> jax.Array:
    x = x.reshape(-1, 28, 28, 1)
    for (filters, bias), padding in zip(p[:2], ["SAME", "VALID"], strict=True):
        x = halved(jax.nn.relu(conv(filters, x, padding) + bias))
    return dense(p[4], jax.nn.relu(dense(p[3], jax.nn.relu(dense(p[2], x.reshape(len(x), -1))))))


def lstm_outputs(p: Tree, steps: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Return the last output, and those of all the steps."""

    def cell(state: Tree, z: jax.Array) -> tuple[Tree, jax.Array]:
        i, f, g, o = jnp.split(z + state[0] @ p[1][0], 4, 1)
        memory = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        output = jax.nn.sigmoid(o) * jnp.tanh(memory)
        return (output, memory), output

    zero = jnp.zeros((steps.shape[1], 128))
    (last, _), outputs = lax.scan(cell, (zero, zero), dense(p[0], steps))
    return last, outputs


def lstm(p: Tree, x: jax.Array) -> jax.Array:
    return dense(p[2], lstm_outputs(p, x.reshape(-1, 32, 16).swapaxes(0, 1))[0])


def long_lstm(p: Tree, x: jax.Array) -> jax.Array:
    return dense(p[5], lstm_outputs(p[3:], lstm_outputs(p[1:], p[0][0][x.T])[1])[0])


def recommender(p: Tree, x: jax.Array) -> jax.Array:
    return jnp.sum(p[0][0][x[:, 0]] * p[1][0][x[:, 1]], 1, keepdims=True)


def depthwise(filters: jax.Array, x: jax.Array, stride: int) -> jax.Array:
    """On a CPU, XLA is many times quicker with these sums than with the gradient of a grouped convolution."""
    side, padded = x.shape[1], jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    taps = [padded[:, i : i + side : stride, j : j + side : stride] * filters[i, j] for i, j in np.ndindex(3, 3)]
    return sum(taps[1:], taps[0])


def jax_separable(p: Tree, x: jax.Array) -> jax.Array:
    def activated(p: Tree, x: jax.Array) -> jax.Array:
        y: jax.Array = jax.nn.relu(normalised(p, x, (0, 1, 2)))
        return y

    x = activated(p[1], conv(p[0][0], x.reshape(-1, 64, 64, 3), "SAME", 2))
    for i, (_, stride) in enumerate(SEPARABLE_BLOCKS):
        spatial, norm1, pointwise, norm2 = p[2 + 4 * i :][:4]
        x = activated(norm2, activated(norm1, depthwise(spatial[0], x, stride)) @ pointwise[0])
    return dense(p[-1], x.mean((1, 2)))


def separable_shapes() -> list[list[int]]:
    shapes, width = [[3, 3, 3, 32], [32]], 32
    for filters, _ in SEPARABLE_BLOCKS:
        shapes += [[3, 3, width], [width], [width, filters], [filters]]
        width = filters
    return [*shapes, [width, 10]]


def transformer(p: Tree, x: jax.Array) -> jax.Array:
    x = x.reshape(-1, 64, 128)
    q, k, v = jnp.split(dense(p[1], normalised(p[0], x, (2,))).reshape(-1, 64, 12, 32), 3, 2)
    x += dense(p[2], jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape))
    x += dense(p[5], jax.nn.gelu(dense(p[4], normalised(p[3], x, (2,)))))
    return dense(p[6], x.mean(1))


def convnet(p: Tree, x: jax.Array) -> jax.Array:
    x = x.reshape(-1, 32, 32, 3)
    for i in (0, 2, 4):
        x = jax.nn.relu(normalised(p[i + 1], conv(p[i][0], halved(x) if i else x, "SAME"), (0, 1, 2)))
    return dense(p[6], x.mean((1, 2)))


# Each network, with the shapes of its weights. One axis stands for the gains of a normalisation.
JAX_NETWORKS: dict[str, tuple[Callable[[Tree, jax.Array], jax.Array], list[list[int]]]] = {
    "lenet": (lenet, [[5, 5, 1, 6], [5, 5, 6, 16], [400, 120], [120, 84], [84, 10]]),
    "lstm": (lstm, [[16, 512], [128, 512], [128, 10]]),
    "transformer": (transformer, [[128], [128, 384], [128, 128], [128], [128, 512], [512, 128], [128, 10]]),
    "convnet": (convnet, [[3, 3, 3, 32], [32], [3, 3, 32, 64], [64], [3, 3, 64, 128], [128], [128, 10]]),
    "recommender": (recommender, 2 * [[TOKENS["recommender"], 64]]),
    "lstm-long": (long_lstm, [[TOKENS["lstm-long"], 128], *4 * [[128, 512]], [128, 10]]),
    "separable": (jax_separable, separable_shapes()),
    "gpt": (gpt.in_jax, gpt.JAX_SHAPES),
    "gpt-long": (gpt.in_jax, gpt.JAX_SHAPES),
}


def jax_weights(name: str) -> list[tuple[Any, Any]]:
    random = np.random.default_rng(1)
    return [
        ((random.standard_normal(shape) / np.sqrt(np.prod(shape[:-1]))).astype("f"), np.zeros(shape[-1], "f"))
        for shape in JAX_NETWORKS[name][1]
    ]
