"""Writes goldens.jsonl: what PyTorch computes for each op of the table in ../op_table_test.go.

Run `python goldens.py` after adding a case. The Go tests need only its output.

Each line is one op on inputs of some shapes. It holds the result's shape, a digest of the result,
and a digest of the gradient of sum(sin(result)) for each input. Inputs and digests follow from
`numbers`, which ../ops_test.go repeats, so no tensor is stored.
"""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

type Shape = tuple[int, ...]
type Shapes = Sequence[tuple[Shape, ...]]
type Function = Callable[..., Any]


class Op(NamedTuple):
    name: str
    compute: Function
    shapes: Shapes  # one entry for each case
    positive: bool = False


def numbers(start: int, count: int) -> Tensor:
    """Distinct numbers in (-2, 2) that float32 holds exactly. None is whole, so none is at a kink."""
    return torch.tensor([(pow(1500, start + i, 4093) - 2046.5) / 1024 for i in range(count)], dtype=torch.float64)


def digest(x: Tensor) -> list[float]:
    """Two weighted sums, which any wrong or misplaced element changes."""
    return [float(f"{float(x.detach().flatten() @ numbers(start, x.numel())):.13g}") for start in (3000, 3500)]


def each(*shapes: Shape) -> list[tuple[Shape, ...]]:
    return [(shape,) for shape in shapes]


def masked(compare: Function) -> Function:
    return lambda a, b: a * compare(a, b)


def aligned(compute: Function) -> Function:
    """Gorgonia takes (n, 1) and (n) for one shape, where PyTorch would broadcast to (n, n)."""
    return lambda a, b: compute(a, b.reshape(a.shape) if a.numel() == b.numel() else b)


def sparsemax(x: Tensor, axis: int) -> Tensor:
    """The threshold is the largest (sum of the k greatest - 1) / k: Martins and Astudillo, 2016."""
    x = x.movedim(axis, -1)
    thresholds = (x.sort(descending=True).values.cumsum(-1) - 1) / torch.arange(1, x.shape[-1] + 1)
    return (x - thresholds.amax(-1, keepdim=True)).relu().movedim(-1, axis)


def ctc(reduction: str) -> Function:
    targets, frames, lengths = torch.tensor([[1, 2, 2], [3, 1, 0]]), torch.tensor([6, 4]), torch.tensor([3, 2])
    return lambda x: F.ctc_loss(x.log_softmax(2), targets, frames, lengths, reduction=reduction)


def im2col(x: Tensor) -> Tensor:
    return F.unfold(x, (2, 3), padding=(0, 1)).mT.reshape(len(x), x.shape[2] - 1, x.shape[3], -1)


MATRIX = (3, 17)
IMAGES = each((2, 3, 6, 5), (1, 1, 4, 4), (1, 2, 3, 17))
# Vectors hold 4, 8 or 16 numbers.
WIDTHS = each((1,), (3,), (4,), (5,), (7,), (8,), (9,), (15,), (16,), (17,), (31,), (32,), (33,), (65,))
MATRICES = each(MATRIX, (1, 9), (9, 1), (1, 1), (17, 8))
ANY = each((), MATRIX, (1, 1))
PAIRS: Shapes = [(MATRIX, MATRIX), ((), MATRIX), (MATRIX, ()), ((), ()), ((5, 1), (5,)), ((5,), (5, 1))]
ROWS: Shapes = [(MATRIX, (17,)), ((1, 8), (1, 8)), ((9, 1), (1, 1))]

ARITHMETIC: dict[str, Function] = {
    "Add": torch.add,
    "Sub": torch.sub,
    "HadamardProd": torch.mul,
    "HadamardDiv": torch.div,
    "Pow": torch.pow,
    "Lt": masked(torch.lt),
    "Lte": masked(torch.le),
    "Gt": masked(torch.gt),
    "Gte": masked(torch.ge),
    "Eq": masked(torch.eq),
    "Ne": masked(torch.ne),
}


def elementwise() -> Iterator[Op]:
    everywhere: dict[str, Function] = {
        "Neg": torch.neg,
        "Abs": torch.abs,
        "Sign": lambda x: x * x.sign(),
        "Floor": lambda x: x * x.floor(),
        "Ceil": lambda x: x * x.ceil(),
        "Sin": torch.sin,
        "Cos": torch.cos,
        "Exp": torch.exp,
        "Expm1": torch.expm1,
        "Square": torch.square,
        "Cube": lambda x: x**3,
        "Sigmoid": torch.sigmoid,
        "Softplus": F.softplus,
        "Mish": F.mish,
        "Rectify": torch.relu,
        "LeakyRelu": lambda x: F.leaky_relu(x, 0.25),
        "graph.Constant": lambda x: x * 0.75,
        "graph.Dropout of nothing": lambda x: F.dropout(x, 0),
        "Iop": lambda x: x,
        "ConvType": lambda x: x,
        "graph.Fresh": lambda x: x * x,
        "graph.StopGradient": lambda x: x * x.detach(),
        "a node used twice": lambda x: x * x + x,
    }
    above_zero: dict[str, Function] = {
        "Log": torch.log,
        "Log1p": torch.log1p,
        "Log2": torch.log2,
        "Sqrt": torch.sqrt,
        "Inverse": torch.reciprocal,
        "InverseSqrt": torch.rsqrt,
    }
    yield from (Op(name, f, ANY) for name, f in everywhere.items())
    yield from (Op(name, f, ANY, positive=True) for name, f in above_zero.items())
    yield Op("Tanh", torch.tanh, ANY + WIDTHS + each((2, 1, 3, 2, 2)))
    for name, f in ARITHMETIC.items():
        positive = name in ("HadamardDiv", "Pow")
        yield Op(name, aligned(f), PAIRS, positive)
        yield Op("Broadcast" + name, f, ROWS, positive)
    yield Op("Div", torch.div, PAIRS[:3], positive=True)
    yield Op("MinBetween", aligned(torch.minimum), [PAIRS[0], PAIRS[3], PAIRS[4]])
    yield Op("MaxBetween", aligned(torch.maximum), [PAIRS[0], PAIRS[3], PAIRS[4]])
    yield Op("BinaryXent", lambda a, b: F.binary_cross_entropy_with_logits(a, b, reduction="none"), PAIRS[:1])
    yield from (Op(f"New{name}Op", ARITHMETIC[name], PAIRS[:1]) for name in ("Add", "Sub", "HadamardProd"))
    yield Op("Lt as truth values", masked(torch.lt), PAIRS[:2])
    yield Op("OneHotVector", lambda x: x * F.one_hot(torch.tensor(2), 9), each((9,)))
    yield Op("ReduceAdd", lambda a, b: a + b + a, PAIRS[:1])
    yield Op("ReduceMul", lambda a, b: a * b * a, [((), ())])
    yield Op(
        "Auto",
        torch.mul,
        [(MATRIX, (3, 1)), ((1, 17), MATRIX), (MATRIX, (1, 1)), ((5, 1), (1, 9)), ((2, 3, 4), (2, 1, 4))]
        + [((2, 3, 2, 5), (1, 3, 1, 1))],
    )


def reductions() -> Iterator[Op]:
    reducers: dict[str, Function] = {"Sum": torch.sum, "Mean": torch.mean, "Max": torch.amax}
    for name, f in reducers.items():
        yield Op(name, f, each(MATRIX, (1, 1), (2, 3, 4)) + (WIDTHS if name != "Mean" else []))
        yield Op(name + " 0", lambda x, f=f: f(x, 0), MATRICES + each((2, 3, 4)))
        yield Op(name + " 1", lambda x, f=f: f(x, 1), MATRICES + each((2, 3, 4)))
        yield Op(name + " 2", lambda x, f=f: f(x, 2), each((2, 3, 4), (1, 2, 3, 2)))
        yield Op(name + " 0 2", lambda x, f=f: f(x, (0, 2)), each((2, 3, 4), (2, 2, 3, 2)))
    normalisers: dict[str, Function] = {"SoftMax": F.softmax, "LogSoftMax": F.log_softmax, "Sparsemax": sparsemax}
    for name, f in normalisers.items():
        yield Op(name, lambda x, f=f: f(x, -1), MATRICES + each((16,), (2, 3, 4)))
        yield Op(name + " 0", lambda x, f=f: f(x, 0), each(MATRIX, (1, 9)))
        yield Op(name + " 1", lambda x, f=f: f(x, 1), each((2, 3, 4)))
    yield Op("Norm 2", lambda x: x.norm(2, 1), MATRICES)
    yield Op("Norm 3", lambda x: x.norm(3, 0), each(MATRIX), positive=True)
    yield Op("graph.LogSumExp", lambda x: x.logsumexp(-1), MATRICES + each((9,), (2, 3, 4)))
    yield Op("KeepDims", lambda x: x.sum(1, keepdim=True), each(MATRIX))


def products() -> Iterator[Op]:
    sizes = [(7, 3, 17), (2, 2, 2), (5, 9, 8), (13, 4, 15), (3, 17, 16), (9, 2, 33)]
    yield Op("Mul", torch.matmul, [((m, k), (k, n)) for m, k, n in sizes])
    yield Op("Mul", torch.matmul, [(MATRIX, (17,)), ((3,), MATRIX), ((4, 4), (4,)), ((4,), (4, 4)), ((9,), (9,))])
    yield Op("Mul", torch.matmul, [((1, 3), MATRIX), (MATRIX, (17, 1)), ((5, 1), (1, 9)), ((1, 9), (9, 1))])
    yield Op("Mul", torch.mul, [((), ()), ((), MATRIX)])
    yield Op("OuterProd", torch.outer, [((4,), (9,)), ((1,), (17,))])
    yield Op(
        "BatchedMatMul",
        torch.matmul,
        [((2, 3, 4), (2, 4, 9)), ((1, 3, 4), (1, 4, 2)), ((3, 1, 4), (3, 4, 1)), ((2, 2, 3, 2), (2, 2, 2, 5))],
    )
    yield Op("BatchedMatMul aT", lambda a, b: a.mT @ b, [((2, 4, 3), (2, 4, 5)), ((2, 3, 3), (2, 3, 3))])
    yield Op("BatchedMatMul bT", lambda a, b: a @ b.mT, [((2, 3, 4), (2, 5, 4)), ((2, 3, 3), (2, 3, 3))])
    yield Op("BatchedMatMul aT bT", lambda a, b: a.mT @ b.mT, [((2, 4, 3), (2, 5, 4)), ((2, 3, 3), (2, 3, 3))])
    yield Op("Tensordot", lambda a, b: torch.tensordot(a, b, ([1], [0])), [((2, 3, 4), (3, 5)), ((1, 3), (3, 9))])
    yield Op("Tensordot of two axes", lambda a, b: torch.tensordot(a, b, ([2, 0], [0, 1])), [((2, 3, 4), (4, 2, 5))])


def movements() -> Iterator[Op]:
    yield Op("Transpose", torch.t, MATRICES)
    yield Op("Transpose 2 0 1", lambda x: x.permute(2, 0, 1), each((2, 3, 4), (1, 9, 1)))
    yield Op("Transpose 0 3 1 2", lambda x: x.permute(0, 3, 1, 2), IMAGES)
    yield Op("Reshape", lambda x: x.reshape(-1, 3), each((2, 3, 4), (3,)))
    yield Op("Ravel", torch.ravel, each(MATRIX, (1, 1)))
    yield Op("SizeOf", lambda x: x * x.shape[1], each(MATRIX, (9, 1)))
    yield Op("Slice a range", lambda x: x[1:3], each((9,), MATRIX, (4, 1), (3, 2, 4)))
    yield Op("Slice an index", lambda x: x[2], each((9,), MATRIX, (3, 2, 4)))
    yield Op("Slice columns", lambda x: x[:, 1:9], each(MATRIX, (1, 9), (2, 10, 2)))
    yield Op("Slice with a step", lambda x: x[:, 0:6:2], each(MATRIX))
    yield Op("Slice two axes", lambda x: x[1, 2:4], each(MATRIX, (2, 4, 3)))
    yield Op("graph.Slice", lambda x: x[1, 0:5:2], each(MATRIX, (2, 5, 3)))
    yield Op("Unconcat", lambda x: x.chunk(2, 1)[0] * x.chunk(2, 1)[1], each((3, 18), (2, 4, 3)))
    yield Op("Concat 0", lambda a, b: torch.cat([a, b, a]), [(MATRIX, (2, 17)), ((1, 9), (1, 9)), ((7,), (2,))])
    yield Op(
        "Concat 1", lambda a, b: torch.cat([a, b], 1), [(MATRIX, (3, 2)), ((3, 1), (3, 1)), ((2, 2, 4), (2, 3, 4))]
    )
    yield Op("ByIndices 0", lambda x: x[[3, 3, 1]], each((4,), (5, 17), (4, 1), (4, 2, 3)))
    yield Op("ByIndices 1", lambda x: x[:, [3, 3, 1]], each(MATRIX, (1, 4), (2, 4, 3)))
    yield Op("At", lambda x: x * x[1, 2], each(MATRIX))
    yield Op("DiagFlat", lambda x: x.diagflat()[1:], each((5,), (2, 3)))


def networks() -> Iterator[Op]:
    yield Op("Im2Col", im2col, IMAGES)
    yield Op(
        "Conv2d", F.conv2d, [((2, 3, 5, 4), (4, 3, 3, 2)), ((1, 1, 3, 3), (1, 1, 3, 3)), ((1, 2, 2, 3), (17, 2, 1, 1))]
    )
    yield Op(
        "Conv2d padded, strided and dilated",
        lambda x, w: F.conv2d(x, w, None, (2, 1), (1, 2), (1, 2)),
        [((2, 2, 6, 5), (3, 2, 3, 2))],
    )
    yield Op(
        "Conv1d", lambda x, w: F.conv1d(x[:, :, 0], w[:, :, 0], None, 2, 1)[:, :, None], [((2, 2, 1, 9), (3, 2, 1, 3))]
    )
    yield Op("MaxPool2D", lambda x: F.max_pool2d(x, 2), IMAGES)
    yield Op("MaxPool2D padded and overlapping", lambda x: F.max_pool2d(x, (3, 2), (2, 1), (1, 0)), IMAGES)
    yield Op("MaxPool1D", lambda x: F.max_pool2d(x, (1, 3), (1, 2), (0, 1)), each((2, 2, 1, 9)))
    yield Op("AveragePool2D", lambda x: F.avg_pool2d(x, 2), IMAGES)
    yield Op("AveragePool2D padded and overlapping", lambda x: F.avg_pool2d(x, (3, 2), (2, 1), (1, 0)), IMAGES)
    yield Op("graph.AveragePool1D", lambda x: F.avg_pool2d(x, (1, 3), (1, 2), (0, 1)), each((2, 2, 1, 9)))
    yield Op("GlobalAveragePool2D", lambda x: F.adaptive_avg_pool2d(x, 1), IMAGES)
    yield Op("Upsample2D", lambda x: F.interpolate(x, scale_factor=2), each((2, 2, 2, 3), (1, 1, 1, 1)))
    affine: Shapes = [((5, 4), (1, 4), (1, 4)), ((2, 4, 3, 2), (1, 4, 1, 1), (1, 4, 1, 1))]
    affine = [*affine, ((1, 2, 1, 9), (1, 2, 1, 1), (1, 2, 1, 1))]
    yield Op("BatchNorm", lambda x, w, b: F.batch_norm(x, None, None, w.ravel(), b.ravel(), True, eps=0.01), affine)
    yield Op("GroupNorm", lambda x, w, b: F.group_norm(x, 2, w.ravel(), b.ravel(), 0.01), affine)
    yield Op("Dropout of nothing", lambda x: F.dropout(x, 0), each(MATRIX))
    yield Op("CTCLoss mean", ctc("mean"), each((6, 2, 4)))
    yield Op("CTCLoss sum", ctc("sum"), each((6, 2, 4)))


def builder_functions() -> Iterator[Op]:
    cube = (2, 3, 4)
    yield Op("Erf", torch.erf, ANY + each((33,)))
    yield Op("Where", lambda c, a, b: torch.where(c >= 0, a, b), [(MATRIX,) * 3, ((3, 1), (17,), ()), ((), (), ())])
    yield Op("Convert", lambda x: x * x.int(), ANY)
    for axis in (0, 1, -1):
        yield Op(f"Softmax {axis}", partial(torch.softmax, dim=axis), each(cube, MATRIX, (1, 1)))
    yield Op("LogSoftmax 1", partial(torch.log_softmax, dim=1), each(cube, MATRIX))
    for axis in (0, -1):
        yield Op(f"CumSum {axis}", partial(torch.cumsum, dim=axis), each(cube, MATRIX, (1,)))
        yield Op(f"ArgMax {axis}", lambda x, a=axis: x * x.argmax(a, keepdim=True), each(cube, MATRIX, (9,)))
        yield Op(f"TopK {axis}", lambda x, a=axis: torch.add(*x.topk(2, a)), each(cube, MATRIX, (2,)))
    yield Op("Concat 1", lambda a, b: torch.cat([a, b, a], 1), [(cube, (2, 1, 4)), (MATRIX, (3, 2))])
    yield Op("Concat -1", lambda a, b: torch.cat([a, b, a], -1), [(cube, (2, 3, 9)), ((1,), (7,))])


def builder_arithmetic() -> Iterator[Op]:
    both: Shapes = [((3, 1), (1, 17)), ((2, 1, 3, 1), (5, 1, 4)), ((2, 1, 2, 3, 1), (2, 2, 1, 3)), ((3, 1), (5,))]
    yield Op("Sub", torch.sub, both)
    yield Op("Pow", torch.pow, [both[0], (MATRIX, ())], positive=True)
    yield Op("Maximum", torch.maximum, [both[0], (MATRIX, ())])
    yield Op("Minimum", torch.minimum, [both[0], ((), MATRIX)])
    yield Op("Clip", lambda x: x.clamp(-0.5, 1), each(MATRIX))
    yield Op("Greater", masked(torch.gt), both[:1])
    yield Op("Min", lambda x: x.amin((0, -1), keepdim=True), each((2, 3, 4)))
    yield Op("ArgMin", lambda x: x * x.argmin(-1, keepdim=True), each(MATRIX))
    yield Op("Variance", lambda x: x.var((0, -1), correction=0, keepdim=True), each((2, 3, 4)))
    yield Op("LogSumExp", lambda x: x.logsumexp((0, -1), keepdim=True), each((2, 3, 4), (2, 1, 2, 2, 3)))
    stacks: Shapes = [((2, 1, 3, 4), (3, 4, 2)), ((2, 3, 2, 4), (2, 1, 4, 5)), ((2, 3, 4), (4, 5)), ((3, 4), (2, 4, 5))]
    vectors: Shapes = [((4,), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,)), ((4,), (4, 3)), ((2, 1, 4), (2, 4, 1))]
    yield Op("MatMul", torch.matmul, [*stacks, *vectors])
    yield Op("MatMul transposed", lambda a, b: a @ b.mT, [((2, 3, 4), (5, 4)), ((2, 2, 3, 4), (2, 2, 5, 4))])


def builder_moves() -> Iterator[Op]:
    cube = each((2, 3, 4))
    yield Op("Transpose", lambda x: x.permute(-1, 0, -2).reshape(-1, 6), cube)
    yield Op("SliceAlong", lambda x: x[..., -3:] * x[..., :-1], cube)
    yield Op("Select", lambda x: x[:, -1], cube + each((1, 2)))
    yield Op("Split", lambda x: x.chunk(2, -1)[1] * x.split([1, 3], -1)[0], cube)
    yield Op("Stack", lambda a, b: torch.stack([a, b], -1), [(MATRIX, MATRIX), ((), ())])
    yield Op("Pad", lambda x: F.pad(x, (0, 0, 2, 1)), cube)
    yield Op("Flip", lambda x: x.flip(-2), cube)
    yield Op("BroadcastTo", lambda x: x.expand(2, 3, 4), each((3, 1), ()))
    yield Op("Range", lambda x: x * torch.arange(17), each(MATRIX))


def builder_indexing() -> Iterator[Op]:
    listed = torch.tensor([3, 0, 3, 1])
    square = listed.reshape(2, 2)
    yield Op("Gather 0", lambda x: x[square], each((5, 17), (4,), (20, 2, 3)))
    yield Op("Gather -1", lambda x: x[..., square], each(MATRIX, (2, 3, 4)))
    slices: list[Shapes] = [[((5, 17), (4, 17)), ((20,), (4,))], [(MATRIX, (3, 4)), ((2, 5, 3), (2, 4, 3))]]
    for axis, shapes in enumerate(slices):
        # PyTorch leaves open which of equal indices counts, so it gets only the last.
        yield Op(f"Scatter {axis}", lambda x, y, a=axis: x.index_copy(a, listed[1:], y.narrow(a, 1, 3)), shapes)
        yield Op(f"ScatterAdd {axis}", lambda x, y, a=axis: x.index_add(a, listed, y), shapes)
    yield Op("TakeAlong 0", lambda x: x.gather(0, square), each((5, 2)))
    yield Op("TakeAlong -1", lambda x: x.gather(1, square), each((2, 17)))
    yield Op("OneHot", lambda x: x * F.one_hot(square, 9), each((2, 2, 9)))


def channels_last(compute: Function) -> Function:
    return lambda x, *filters: compute(x.movedim(3, 1), *(w.permute(3, 2, 0, 1) for w in filters)).movedim(1, 3)


def elman(state: Tensor, sequence: Tensor, weights: Tensor) -> Tensor:
    states = [state]
    for part in sequence:
        states.append(torch.tanh(states[-1] @ weights + part))
    return torch.stack(states[1:])


def builder_networks() -> Iterator[Op]:
    for name, mode in {"Resize": "nearest", "Bilinear": "bilinear"}.items():
        for way, size in {"up": (7, 9), "down": (3, 2)}.items():
            resize = channels_last(partial(F.interpolate, size=size, mode=mode))
            yield Op(f"{name} {way}", resize, each((2, 4, 5, 3), (1, 1, 3, 17)))
    # On 4 channels: in two groups, plain, depthwise, and depthwise with several filters for each channel.
    filters = [(3, 2, 2, 6), (3, 2, 4, 17), (3, 2, 1, 4), (3, 2, 1, 12)]
    yield Op(
        "Convolve",
        channels_last(lambda x, w: F.conv2d(x, w, None, (2, 1), (1, 0), (1, 2), x.shape[1] // w.shape[1])),
        [((2, 6, 5, 4), w) for w in filters] + [((1, 3, 4, 17), (3, 2, 1, 17))],
    )
    yield Op(
        "ConvolveTransposed",
        channels_last(lambda x, w: F.conv_transpose2d(x, w, None, (2, 1), (1, 0), (1, 0), 4 // w.shape[1], (1, 2))),
        [((2, 3, 3, w[3]), w) for w in filters],
    )
    yield Op("Scan", elman, [((2, 3), (4, 2, 3), (3, 3)), ((1, 1), (1, 1, 1), (1, 1)), ((3, 9), (2, 3, 9), (9, 9))])


def golden(op: Op, shapes: tuple[Shape, ...]) -> dict[str, object]:
    inputs = [numbers(1 + 700 * i, math.prod(shape)).reshape(shape) for i, shape in enumerate(shapes)]
    inputs = [(x.abs() + 0.25 if op.positive else x).requires_grad_() for x in inputs]
    result = op.compute(*inputs)
    gradients = torch.autograd.grad(result.sin().sum(), inputs, materialize_grads=True)
    line = {"op": op.name, "in": shapes, "out": result.shape, "digests": [digest(x) for x in (result, *gradients)]}
    return line | ({"positive": True} if op.positive else {})


def main() -> None:
    ops = [*elementwise(), *reductions(), *products(), *movements(), *networks()]
    of_builder = [*builder_functions(), *builder_arithmetic(), *builder_moves()]
    of_builder += [*builder_indexing(), *builder_networks()]
    ops += [op._replace(name="Builder." + op.name) for op in of_builder]
    lines = [json.dumps(golden(op, shapes), separators=(",", ":")) + "\n" for op in ops for shapes in op.shapes]
    Path(__file__).with_suffix(".jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
