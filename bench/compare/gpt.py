"""The twins of the language model in bench/gpt.go, for PyTorch and for JAX: a row of logits for each token."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

type Tree = Any  # JAX's nested lists and tuples of arrays

VOCABULARY, WIDTH, HIDDEN, HEADS, BLOCKS = 32_000, 288, 768, 6, 6


def angles(steps: int) -> NDArray[np.float32]:
    half = WIDTH // HEADS // 2
    return (np.arange(steps)[:, None] * 1e4 ** (-np.arange(half) / half)).astype("f")


class TorchBlock(nn.Module):
    """One product serves the queries, keys and values, and one the gate and its input, which PyTorch does faster."""

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.cos, self.sin = torch.tensor(angles(steps)).cos(), torch.tensor(angles(steps)).sin()
        self.norm1, self.norm2 = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.qkv, self.output = nn.Linear(WIDTH, 3 * WIDTH, False), nn.Linear(WIDTH, WIDTH, False)
        self.up, self.down = nn.Linear(WIDTH, 2 * HIDDEN, False), nn.Linear(HIDDEN, WIDTH, False)

    def rotated(self, x: torch.Tensor) -> torch.Tensor:
        first, second = x.chunk(2, -1)
        return torch.cat([first * self.cos - second * self.sin, second * self.cos + first * self.sin], -1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(self.rotated(q), self.rotated(k), v, is_causal=True)
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        gate, value = self.up(self.norm2(x)).chunk(2, -1)
        y: torch.Tensor = x + self.down(nn.functional.silu(gate) * value)
        return y


class Torch(nn.Module):
    def __init__(self, steps: int) -> None:
        super().__init__()
        self.words = nn.Parameter(0.02 * torch.randn(VOCABULARY, WIDTH))
        self.blocks = nn.Sequential(*(TorchBlock(steps) for _ in range(BLOCKS)), nn.RMSNorm(WIDTH))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.blocks(nn.functional.embedding(tokens, self.words))
        return nn.functional.linear(x, self.words).flatten(0, 1)


def rms_norm(gain: jax.Array, x: jax.Array) -> jax.Array:
    y: jax.Array = x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5) * gain
    return y


def rotated(x: jax.Array) -> jax.Array:
    cos, sin = np.cos(angles(x.shape[1]))[:, None], np.sin(angles(x.shape[1]))[:, None]
    first, second = jnp.split(x, 2, -1)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], -1)


def in_jax(p: Tree, tokens: jax.Array) -> jax.Array:
    words, norm, *blocks = (weight for weight, _ in p)
    x = words[tokens]
    for i in range(0, len(blocks), 6):
        norm1, qkv, output, norm2, up, down = blocks[i : i + 6]
        q, k, v = jnp.split((rms_norm(norm1, x) @ qkv).reshape(*tokens.shape, 3 * HEADS, -1), 3, 2)
        x += jax.nn.dot_product_attention(rotated(q), rotated(k), v, is_causal=True).reshape(x.shape) @ output
        gate, value = jnp.split(rms_norm(norm2, x) @ up, 2, -1)
        x += (jax.nn.silu(gate) * value) @ down
    return jnp.dot(rms_norm(norm, x).reshape(-1, WIDTH), words.T)


BLOCK_SHAPES = [[WIDTH], [WIDTH, 3 * WIDTH], [WIDTH, WIDTH], [WIDTH], [WIDTH, 2 * HIDDEN], [HIDDEN, WIDTH]]
JAX_SHAPES = [[VOCABULARY, WIDTH], [WIDTH], *BLOCKS * BLOCK_SHAPES]
