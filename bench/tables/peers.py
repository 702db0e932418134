"""The Python side of bench/tables: answers the one request in its argument, as JSON."""

import json
import resource
import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd


def load(path: str) -> dict[str, float]:
    start = time.perf_counter()
    pd.read_csv(path)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}


def careful_model(peer: str, regress: bool, seed: int) -> Any:  # noqa: ANN401 (scikit-learn has no types)
    """Default settings, after medians are imputed, numbers and targets standardised, and categories one-hot."""
    from sklearn import compose, ensemble, impute, neural_network, pipeline, preprocessing

    kinds = {
        "mlp": (neural_network.MLPClassifier, neural_network.MLPRegressor),
        "boosting": (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
    }
    numbers = pipeline.make_pipeline(impute.SimpleImputer(strategy="median"), preprocessing.StandardScaler())
    categories = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = compose.make_column_transformer(
        (numbers, compose.make_column_selector(dtype_include="number")), remainder=categories
    )
    model = pipeline.make_pipeline(encoder, kinds[peer][regress](random_state=seed))
    return compose.TransformedTargetRegressor(model, transformer=preprocessing.StandardScaler()) if regress else model


def score(peer: str, request: dict[str, Any]) -> dict[str, float]:
    x = pd.read_csv(request["path"], sep=None, engine="python").drop(columns=request["drop"] or [])
    y = x.pop(request["target"]).to_numpy()
    regress = request["task"] == "regress"
    errors, seconds = [], []
    for seed in range(request["seeds"]):
        losses = []
        for fold in range(request["folds"]):
            tested = np.arange(len(y)) % 5 == fold
            start = time.perf_counter()
            model = careful_model(peer, regress, seed).fit(x[~tested], y[~tested])
            seconds.append(time.perf_counter() - start)
            predicted = model.predict(x[tested])
            losses.append((predicted - y[tested]) ** 2 if regress else 100.0 * (predicted != y[tested]))
        errors.append(np.concatenate(losses).mean() ** (0.5 if regress else 1))
    return {"error": float(np.mean(errors)), "seconds": float(np.mean(seconds))}


def main() -> None:
    warnings.simplefilter("ignore")  # the default MLP often stops at its limit of epochs
    request = json.loads(sys.argv[1])
    if "load" in request:
        json.dump(load(request["load"]), sys.stdout)
        return
    careful_model("mlp", False, 0)  # so that no fit is charged for the imports
    json.dump({peer: score(peer, request) for peer in ("mlp", "boosting")}, sys.stdout)


main()
