"""Ridge regression: the baseline that every other method has to beat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pavekit.arrays import Floats
from pavekit.learn.splits import rows_by_group

PENALTIES = np.logspace(-3, 3, 25)


@dataclass(frozen=True)
class Linear:
    coefficients: Floats
    intercept: float

    def predict(self, X: Floats) -> Floats:
        return X @ self.coefficients + self.intercept


def fit_ridge(X: Floats, y: Floats, groups: NDArray[np.int64]) -> Linear:
    """Ridge on standardised inputs, with the penalty that best predicts whole groups left out."""
    centre, spread = X.mean(axis=0), X.std(axis=0)
    spread[spread < 1e-12] = 1.0
    left, singular, right = np.linalg.svd((X - centre) / spread, full_matrices=False)
    shrinkage = singular**2 / (singular**2 + PENALTIES[:, None])
    projected = left.T @ (y - y.mean())
    residuals = (y - y.mean())[:, None] - left @ (shrinkage * projected).T

    # A group's left-out residuals are (I - H)⁻¹ r, on its own block of the hat matrix H.
    loss = np.zeros(len(PENALTIES))
    for rows in rows_by_group(groups):
        hat = (left[rows] * shrinkage[:, None, :]) @ left[rows].T + 1 / len(y)
        left_out = np.linalg.solve((1 + 1e-9) * np.eye(len(rows)) - hat, residuals[rows].T[..., None])
        loss += np.square(left_out).sum(axis=(1, 2))

    penalty = PENALTIES[loss.argmin()]
    coefficients = right.T @ (singular / (singular**2 + penalty) * projected) / spread
    return Linear(coefficients, float(y.mean() - centre @ coefficients))
