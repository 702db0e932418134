"""The Python peers, behind the exchange of JSON lines that bench.Process describes."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import deep
import jax
import jax.numpy as jnp
import numpy as np
import onnx
import onnxruntime
import sklearn
import threadpoolctl
import torch
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

type Array = NDArray[Any]
type Tree = Any  # JAX's nested lists and tuples of arrays
type Call = Callable[[], object]  # an epoch of training, or one prediction

# These are the defaults of xigua's optimisers.
MOMENTUM, BETA1, BETA2, EPSILON, DECAY = 0.9, 0.9, 0.999, 1e-8, 0.01


@dataclass(frozen=True)
class Job:
    """The twin of bench.Job."""

    name: str
    sizes: list[int]
    batch: int
    activation: str
    loss: str
    optimizer: str
    precision: str
    peer: str
    threads: int
    unroll: int
    batches: int
    rate: float

    def activates(self, layer: int) -> bool:
        return layer < len(self.sizes) - 2 or self.loss == "squared"

    def layers(self) -> list[tuple[Array, Array]]:
        """Return Glorot's starting weights, and biases of zero."""
        if self.name in deep.JAX_NETWORKS:
            return deep.jax_weights(self.name)
        random, layers = np.random.default_rng(1), []
        for inputs, units in itertools.pairwise(self.sizes):
            limit = (6 / (inputs + units)) ** 0.5
            weight = random.uniform(-limit, limit, (inputs, units))
            layers.append((weight.astype(self.precision), np.zeros(units, self.precision)))
        return layers

    def examples(self) -> tuple[Array, Array]:
        """Return inputs and targets, batch by batch. Classes are indices, not one-hot."""
        random, shape = np.random.default_rng(2), (self.batches, self.batch)
        x = random.standard_normal((*shape, self.sizes[0])).astype(self.precision)
        if self.name in deep.TOKENS:
            x = random.integers(deep.TOKENS[self.name], size=x.shape)
        if self.loss == "tokens":
            return x, random.integers(self.sizes[-1], size=(self.batches, self.batch * self.sizes[0]))
        if self.loss != "softmax":
            return x, random.integers(2, size=(*shape, self.sizes[-1])).astype(self.precision)
        return x, random.integers(self.sizes[-1], size=shape)


def jax_loss(job: Job, layers: Tree, x: jax.Array, y: jax.Array) -> jax.Array:
    activation = getattr(jax.nn, job.activation)
    if job.name in deep.JAX_NETWORKS:
        x, layers = deep.JAX_NETWORKS[job.name][0](layers, x), []
    for i, (weight, bias) in enumerate(layers):
        x = x @ weight + bias
        if job.activates(i):
            x = activation(x)
    if job.loss == "squared":
        return jnp.sum(jnp.square(x - y)) * (0.5 / job.batch)
    if job.loss == "binary":
        return jnp.mean(jax.nn.softplus(x) - x * y)
    if job.loss == "tokens":
        return jnp.mean(jax.nn.logsumexp(x, 1) - jnp.take_along_axis(x, y[:, None], 1)[:, 0])
    return jnp.sum(jax.nn.log_softmax(x) * jax.nn.one_hot(y, x.shape[1], dtype=x.dtype)) / -job.batch


def jax_update(job: Job, state: Tree, grads: Tree) -> Tree:
    """Advance the state, which is the layers followed by what the optimiser remembers."""
    each = jax.tree.map
    if job.optimizer == "sgd":
        return (each(lambda w, g: w - job.rate * g, state[0], grads),)
    if job.optimizer == "momentum":
        velocity = each(lambda v, g: MOMENTUM * v + g, state[1], grads)
        return each(lambda w, v: w - job.rate * v, state[0], velocity), velocity
    layers, means, squares, power1, power2 = state
    means = each(lambda m, g: BETA1 * m + (1 - BETA1) * g, means, grads)
    squares = each(lambda v, g: BETA2 * v + (1 - BETA2) * g * g, squares, grads)
    power1, power2 = power1 * BETA1, power2 * BETA2
    root = jnp.sqrt(1 - power2)  # the bias is corrected on scalars, as xigua does
    rate, epsilon = job.rate * root / (1 - power1), EPSILON * root
    if job.optimizer == "adamw":
        layers = each(lambda w: (1 - job.rate * DECAY) * w, layers)
    layers = each(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + epsilon), layers, means, squares)
    return layers, means, squares, power1, power2


def jax_sparse_step(job: Job, state: Tree, x: jax.Array, y: jax.Array) -> Tree:
    """Train only the rows that column i of x reads in table i. Repeated rows are not summed, to JAX's advantage."""
    tables, powers = state[:3], state[3:]
    read = [[(table[x[:, i]], bias) for i, (table, bias) in enumerate(part)] for part in tables]
    places = jnp.indices(x.shape)[0]
    updated = jax_update(job, (*read, *powers), jax.grad(partial(jax_loss, job))(read[0], places, y))
    written = [
        [(table.at[x[:, i]].set(rows[i][0]), bias) for i, (table, bias) in enumerate(part)]
        for part, rows in zip(tables, updated, strict=False)
    ]
    return *written, *updated[3:]


def prepare_jax(job: Job) -> Call:
    """Compile the whole epoch into one scan that updates its state in place, or with no unrolling each step alone."""
    jax.clear_caches()  # or a long sweep keeps every program
    jax.config.update("jax_enable_x64", job.precision == "float64")
    layers, one = job.layers(), np.ones((), job.precision)
    zeros = jax.tree.map(np.zeros_like, layers)
    memory = {"sgd": (), "momentum": (zeros,)}.get(job.optimizer, (zeros, zeros, one, one))
    state, batches = jax.tree.map(jnp.array, ((layers, *memory), job.examples()))

    def step(state: Tree, batch: Tree) -> tuple[Tree, None]:
        if job.optimizer == "sparseadam":
            return jax_sparse_step(job, state, *batch), None
        return jax_update(job, state, jax.grad(partial(jax_loss, job))(state[0], *batch)), None

    @partial(jax.jit, donate_argnums=0)
    def scan(state: Tree, batches: Tree) -> Tree:
        return jax.lax.scan(step, state, batches, unroll=job.unroll)[0]

    alone, listed = jax.jit(step, donate_argnums=0), list(zip(*batches, strict=True)) if job.unroll == 0 else []

    def epoch() -> Tree:
        nonlocal state
        for batch in listed:
            state = alone(state, batch)[0]
        if not listed:
            state = scan(state, batches)
        state[0][0][0].block_until_ready()  # all the results of a program arrive together
        return state[0]

    return epoch


def prepare_torch(job: Job) -> Call:
    """Run eagerly, with a fused optimiser and without the cost of modules."""
    if job.name in deep.TORCH_NETWORKS:
        return prepare_deep_torch(job)
    torch.set_num_threads(job.threads)
    layers = [[torch.tensor(array, requires_grad=True) for array in layer] for layer in job.layers()]
    optimizers: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "sgd": torch.optim.SGD,
        "momentum": partial(torch.optim.SGD, momentum=MOMENTUM),
        "adam": torch.optim.Adam,
        "adamw": partial(torch.optim.AdamW, weight_decay=DECAY),
    }
    optimizer = optimizers[job.optimizer](itertools.chain(*layers), lr=job.rate, fused=True)
    activation = getattr(torch, job.activation + "_")  # the form that works in place
    batches = list(zip(*map(torch.tensor, job.examples()), strict=True))

    def epoch() -> object:
        for x, y in batches:
            output = x
            for i, (weight, bias) in enumerate(layers):
                output = torch.addmm(bias, output, weight)
                if job.activates(i):
                    activation(output)
            if job.loss == "squared":
                loss = torch.nn.functional.mse_loss(output, y, reduction="sum") * (0.5 / job.batch)
            else:
                loss = torch.nn.functional.cross_entropy(output, y)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        return layers

    return epoch


def prepare_deep_torch(job: Job) -> Call:
    torch.set_num_threads(job.threads)
    network = deep.torch_network(job.name)
    optimizers: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "adam": partial(torch.optim.Adam, fused=True),
        "adamw": partial(torch.optim.AdamW, fused=True),
        "rmsprop": torch.optim.RMSprop,
        "sparseadam": torch.optim.SparseAdam,
    }
    optimizer = optimizers[job.optimizer](list(network.parameters()), lr=job.rate)
    losses: dict[str, Callable[..., torch.Tensor]] = {
        "softmax": torch.nn.functional.cross_entropy,
        "tokens": torch.nn.functional.cross_entropy,
        "binary": torch.nn.functional.binary_cross_entropy_with_logits,
    }
    batches = list(zip(*map(torch.tensor, job.examples()), strict=True))

    def epoch() -> None:
        for x, y in batches:
            optimizer.zero_grad()
            torch.autograd.backward(losses[job.loss](network(x), y))
            optimizer.step()

    return epoch


def prepare_sklearn(job: Job) -> Call:
    """Go on with one fit. It has no squared error after a sigmoid, and takes the log loss there."""
    threadpoolctl.threadpool_limits(job.threads)
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    model = MLPClassifier(
        job.sizes[1:-1],
        activation="logistic" if job.activation == "sigmoid" else job.activation,
        solver=job.optimizer,
        batch_size=job.batch,
        learning_rate_init=job.rate,
        alpha=0,
        momentum=0,
        nesterovs_momentum=False,
        shuffle=False,
    )
    x, y = job.examples()
    classes = np.arange(max(2, job.sizes[-1]))
    return partial(model.partial_fit, x.reshape(-1, job.sizes[0]), y.ravel(), classes=classes)


def onnx_model(job: Job) -> bytes:
    """Return the network up to its logits, for a fixed number of rows."""
    make, nodes, constants, last = onnx.helper, [], [], "x"
    for i, (weight, bias) in enumerate(job.layers()):
        constants.append(onnx.numpy_helper.from_array(weight, f"weight{i}"))
        constants.append(onnx.numpy_helper.from_array(bias, f"bias{i}"))
        nodes.append(make.make_node("Gemm", [last, f"weight{i}", f"bias{i}"], [f"sum{i}"]))
        if job.activates(i):
            nodes.append(make.make_node(job.activation.title(), [f"sum{i}"], [f"output{i}"]))
        last = nodes[-1].output[0]
    x = make.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [job.batch, job.sizes[0]])
    y = make.make_tensor_value_info(last, onnx.TensorProto.FLOAT, [job.batch, job.sizes[-1]])
    graph = make.make_graph(nodes, job.name, [x], [y], constants)
    return bytes(make.make_model_gen_version(graph, opset_imports=[make.make_opsetid("", 17)]).SerializeToString())


def prepare_onnxruntime(job: Job) -> Call:
    """Bind the input and the output once, so that a call converts and allocates neither."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(onnx_model(job), options, ["CPUExecutionProvider"])
    binding, value = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
    x, y = value(job.examples()[0][0]), value(np.zeros((job.batch, job.sizes[-1]), np.float32))
    binding.bind_ortvalue_input("x", x)
    binding.bind_ortvalue_output(session.get_outputs()[0].name, y)
    call = partial(session.run_with_iobinding, binding)
    vars(call)["buffers"] = x, y  # the binding does not keep them alive
    return call


PEERS: dict[str, tuple[str, Callable[[Job], Call]]] = {
    "JAX": (jax.__version__, prepare_jax),
    "PyTorch": (torch.__version__, prepare_torch),
    "scikit-learn": (sklearn.__version__, prepare_sklearn),
    "ONNX Runtime": (onnxruntime.__version__, prepare_onnxruntime),
}


def reply(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def main() -> None:
    torch.set_flush_denormal(True)  # first, so that NumPy and every later thread have it too
    reply(versions=", ".join(f"{name} {version}" for name, (version, _) in PEERS.items()))
    call: Call
    for line in sys.stdin:
        request = json.loads(line)
        if "job" in request:
            job = Job(**request["job"])
            call = PEERS[job.peer][1](job)
        start = time.perf_counter()
        for _ in itertools.repeat(None, request["calls"]):
            call()
        reply(seconds=time.perf_counter() - start, steps=request["calls"] * job.batches)
