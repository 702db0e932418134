"""Checks ONNX files and runs them in ONNX Runtime, for export_runtime_test.go.

Each line of standard input is a job, and each line of standard output its result. Both hold flat
lists by name, with null for NaN.
"""

import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime

DTYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(uint8)": np.uint8,
    "tensor(bool)": np.bool_,
    "tensor(string)": object,
}


def run(path: str, inputs: dict[str, list[Any]], batch: int) -> dict[str, list[Any]]:
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    given = session.get_inputs() + [i for i in session.get_overridable_initializers() if i.name in inputs]
    feed = {i.name: np.array(inputs[i.name], DTYPES[i.type]).reshape(-1, *i.shape[1:]) for i in given}
    session.run(None, {name: rows[:0] for name, rows in feed.items()})  # an empty batch is no error
    results: dict[str, list[Any]] = {}
    for start in range(0, len(next(iter(feed.values()))), batch):
        values = session.run(None, {name: rows[start : start + batch] for name, rows in feed.items()})
        for output, value in zip(session.get_outputs(), values, strict=True):
            if list(value.shape[1:]) != output.shape[1:]:
                raise ValueError(f"{output.name} has shape {value.shape}, but is declared as {output.shape}")
            results.setdefault(output.name, []).extend(value.ravel().tolist())
    return results


def main() -> None:
    for line in sys.stdin:
        try:
            reply = json.dumps({"outputs": run(**json.loads(line))}, allow_nan=False)
        except Exception as error:  # noqa: BLE001 (the test reports it, and goes on to the next file)
            reply = json.dumps({"error": repr(error)})
        print(reply, flush=True)


if __name__ == "__main__":
    main()
