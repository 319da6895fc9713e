"""A trained network, as plain arrays."""

from dataclasses import dataclass

import numpy as np

from pavekit.arrays import Floats

ACTIVATIONS = {
    "tanh": (0.0, 1.0, 1.0),
    "relu": (0.0, 0.0, 0.0),
    "logistic": (0.5, 0.5, 0.5),
    "bipolar": (0.0, 1.0, 0.5),
}
"""Each sigmoid is offset + gain × tanh(slope × z). No gain stands for ReLU."""


@dataclass(frozen=True, eq=False)
class Network:
    activation: str
    layers: tuple[Floats, ...]
    """A row per neuron: its weights, then its bias. The last layer is linear."""
    x_centre: Floats
    x_gain: Floats
    """One over the standard deviation, or 0 for an input that the network does not use."""
    y_centre: Floats
    y_scale: Floats

    def __post_init__(self) -> None:
        vectors = self.x_centre, self.x_gain, self.y_centre, self.y_scale
        if self.activation not in ACTIVATIONS or not self.layers:
            raise ValueError("a network needs a known activation and at least one layer")
        shapes = [getattr(array, "ndim", None) for array in (*vectors, *self.layers)]
        if shapes != [1] * 4 + [2] * len(self.layers):
            raise ValueError("a network's arrays must be of the right shape")
        if not np.isfinite(np.concatenate([*vectors, *self.layers], axis=None)).all():
            raise ValueError("a network's arrays must be finite")
        given = [len(self.x_centre), len(self.x_gain), *(len(layer) for layer in self.layers), len(self.y_scale)]
        taken = [len(self.x_gain), *(layer.shape[1] - 1 for layer in self.layers), *[len(self.y_centre)] * 2]
        if given != taken:
            raise ValueError("a network's arrays do not fit each other")

    @property
    def topology(self) -> str:
        """Inputs in use, hidden neurons and outputs, as in 6-4-2-1."""
        return "-".join(map(str, [np.count_nonzero(self.x_gain), *(len(layer) for layer in self.layers)]))

    def predict(self, X: Floats) -> Floats:
        """A value per row or, with several outputs, a column for each."""
        offset, gain, slope = ACTIVATIONS[self.activation]
        signal = (X - self.x_centre) * self.x_gain
        for layer in self.layers[:-1]:
            summed = signal @ layer[:, :-1].T + layer[:, -1]
            signal = offset + gain * np.tanh(slope * summed) if gain else np.maximum(summed, 0.0)
        Y = (signal @ self.layers[-1][:, :-1].T + self.layers[-1][:, -1]) * self.y_scale + self.y_centre
        return Y[:, 0] if Y.shape[1] == 1 else Y
