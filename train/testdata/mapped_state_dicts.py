"""Writes a state dict for each network of torch_mapped_test.go, and what PyTorch predicts with it."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional


def rotated(x: Tensor) -> Tensor:
    """Hugging Face's rotary positions."""
    width = x.shape[-1]
    angles = torch.outer(torch.arange(x.shape[-2]).double(), 10000 ** -(torch.arange(0, width, 2).double() / width))
    angles = torch.cat([angles, angles], -1)
    first, second = x.chunk(2, -1)
    return x * angles.cos() + torch.cat([-second, first], -1) * angles.sin()


def language(m: nn.ModuleDict, x: Tensor) -> Tensor:
    """A block with the names of a Hugging Face Llama, and an output that is tied to the embedding."""
    x = m.get_submodule("model.embed_tokens")(x.long())
    block = m.get_submodule("model.layers.0")
    normed = block.get_submodule("input_layernorm")(x)
    q, k, v = (
        block.get_submodule(f"self_attn.{name}_proj")(normed).unflatten(-1, (-1, 4)).transpose(1, 2) for name in "qkv"
    )
    mixed = functional.scaled_dot_product_attention(rotated(q), rotated(k), v, is_causal=True, enable_gqa=True)
    x = x + block.get_submodule("self_attn.o_proj")(mixed.transpose(1, 2).flatten(2))
    return m["lm_head"](x + block.get_submodule("mlp")(x))


def stacked(m: nn.ModuleDict, x: Tensor) -> Tensor:
    return m["elman"](m["gru"](m["lstm"](x)[0])[0])[0]


def decoder(m: nn.ModuleDict, x: Tensor) -> Tensor:
    x = m["up"](m["grouped"](x.movedim(-1, 1)))
    return m["head"](m["norm"](x).relu().flatten(1))


def language_modules() -> nn.ModuleDict:
    attention = nn.ModuleDict({f"{name}_proj": nn.Linear(8, 4 if name in "kv" else 8, bias=False) for name in "qkvo"})
    block = nn.ModuleDict(
        {"input_layernorm": nn.RMSNorm(8, eps=1e-5), "self_attn": attention, "mlp": nn.Linear(8, 8, bias=False)}
    )
    embedding, head = nn.Embedding(5, 8), nn.Linear(8, 5, bias=False)
    head.weight = embedding.weight
    return nn.ModuleDict(
        {"model": nn.ModuleDict({"embed_tokens": embedding, "layers": nn.ModuleList([block])}), "lm_head": head}
    )


def main() -> None:
    torch.manual_seed(0)
    cases = {
        language: (torch.randint(5, (2, 3)), language_modules()),
        stacked: (
            torch.randn(2, 3, 2),
            nn.ModuleDict(
                {
                    "lstm": nn.LSTM(2, 2, num_layers=2, bidirectional=True, batch_first=True),
                    "gru": nn.GRU(4, 2, num_layers=3, batch_first=True),
                    "elman": nn.RNN(2, 2, bidirectional=True, batch_first=True),
                }
            ),
        ),
        decoder: (
            torch.randn(2, 3, 3, 4),
            nn.ModuleDict(
                {
                    "grouped": nn.Conv2d(4, 4, 2, groups=2),
                    "up": nn.ConvTranspose2d(4, 4, 2, stride=2, groups=2),
                    "norm": nn.GroupNorm(2, 4),
                    "head": nn.Linear(64, 2),
                }
            ),
        ),
    }
    for forward, (x, module) in cases.items():
        for tensor in module.state_dict().values():
            tensor.uniform_(-0.8, 0.8)
        path = Path(__file__).with_name(forward.__name__)
        save_file(
            {name: tensor.clone() for name, tensor in module.state_dict().items()}, path.with_suffix(".safetensors")
        )
        y = forward(module.double().eval(), x.double())
        path.with_suffix(".json").write_text(
            json.dumps({"shape": x.shape, "x": x.flatten().tolist(), "y": y.flatten().tolist()}) + "\n"
        )


if __name__ == "__main__":
    main()
