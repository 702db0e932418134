"""Prints what Python's safetensors finds in a model file, for safetensors_test.go."""

import json
import sys

from safetensors import safe_open


def main() -> None:
    with safe_open(sys.argv[1], framework="numpy") as file:
        names = file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
        found = {name: {"shape": t.shape, "values": t.ravel().tolist()} for name, t in tensors.items()}
        json.dump({"metadata": file.metadata(), "tensors": found}, sys.stdout)


if __name__ == "__main__":
    main()
