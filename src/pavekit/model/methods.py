"""The methods that `fit` offers, by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pavekit.arrays import Floats
from pavekit.errors import unknown
from pavekit.learn.linear import fit_ridge
from pavekit.model.auto import train_auto
from pavekit.model.inputs import Filler
from pavekit.model.paper_methods import PAPER_METHODS, SWEEP, sweep_net
from pavekit.model.sample import Method, Sample


@dataclass(frozen=True)
class OnDense:
    """A predictor of dense arrays, made to read a model's matrix. It has no opinion of its own error."""

    fill: Filler
    predictor: Any

    def predict(self, X: Floats) -> Floats:
        return self.predictor.predict(self.fill(X)).reshape(len(X), -1)

    def predict_with_spread(self, X: Floats) -> tuple[Floats, Floats]:
        values = self.predict(X)
        return values, np.ones_like(values)


def _train_linear(sample: Sample, seed: int) -> OnDense:
    fill = Filler.learn(sample.X, sample.inputs)
    return OnDense(fill, fit_ridge(fill(sample.X), sample.Y[:, 0], sample.mixes))


METHODS = {
    method.name: method
    for method in (
        Method("auto", "Gaussian processes and trees, weighted by their errors on unseen mixes", train_auto),
        Method("linear", "ridge regression", _train_linear),
        *PAPER_METHODS,
    )
}


def find_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if method.casefold().startswith(f"{SWEEP}:"):
        return sweep_net(method.partition(":")[2].strip())
    if method.casefold() not in METHODS:
        raise unknown("method", method, METHODS)
    return METHODS[method.casefold()]
