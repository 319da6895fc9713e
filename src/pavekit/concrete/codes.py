"""Elastic modulus and flexural strength from cylinder strength, by ACI 318, Eurocode 2 and the fib Model Code."""

import numpy as np
from numpy.typing import ArrayLike

from pavekit.arrays import Floats
from pavekit.concrete.checks import positive
from pavekit.errors import unknown

MEAN_MARGIN_MPA = 8.0  # fcm = fck + 8
ACI_RANGE_MPA = (17.0, np.inf)  # the least f'c of structural concrete; the code sets no greatest
EUROCODE_RANGE_MPA = (20.0, 98.0)  # mean strengths of C12 to C90
MODEL_CODE_RANGE_MPA = (20.0, 128.0)  # mean strengths of C12 to C120
AGGREGATE_FACTORS = {"basalt": 1.2, "quartzite": 1.0, "limestone": 0.9, "sandstone": 0.7}
STANDARD_BEAM_MM = 150.0


def aci_modulus_gpa(strength_mpa: ArrayLike, density_kg_m3: ArrayLike | None = None) -> Floats:
    """ACI 318-19, 19.2.2.1. Without a density, the concrete is of normal weight.

    >>> aci_modulus_gpa([30, 60]).round(2).tolist()
    [25.74, 36.41]
    """
    factor = 4700.0 if density_kg_m3 is None else 0.043 * positive("density_kg_m3", density_kg_m3) ** 1.5
    return factor * np.sqrt(positive("strength_mpa", strength_mpa)) / 1000


def aci_flexural_mpa(strength_mpa: ArrayLike, lightweight_factor: float = 1.0) -> Floats:
    """The modulus of rupture of ACI 318-19, 19.2.3.1. The factor λ is 1 for normal weight."""
    return 0.62 * positive("lightweight_factor", lightweight_factor) * np.sqrt(positive("strength_mpa", strength_mpa))


def eurocode_modulus_gpa(mean_strength_mpa: ArrayLike, aggregate: str = "quartzite") -> Floats:
    """The secant modulus of EN 1992-1-1:2004, Table 3.1 and 3.1.3(2).

    >>> eurocode_modulus_gpa([20, 38, 98]).round().tolist()  # as tabulated
    [27.0, 33.0, 44.0]
    """
    return 22.0 * _aggregate_factor(aggregate) * (positive("mean_strength_mpa", mean_strength_mpa) / 10) ** 0.3


def mean_tensile_mpa(mean_strength_mpa: ArrayLike) -> Floats:
    """fctm, the same in EN 1992-1-1:2004 and Model Code 2010. NaN at 8 MPa or less, where fck is not positive."""
    mean = positive("mean_strength_mpa", mean_strength_mpa)
    characteristic = np.where(mean > MEAN_MARGIN_MPA, mean - MEAN_MARGIN_MPA, np.nan)
    return np.where(characteristic > 50, 2.12 * np.log1p(mean / 10), 0.30 * characteristic ** (2 / 3))


def eurocode_flexural_mpa(mean_strength_mpa: ArrayLike, depth_mm: ArrayLike = STANDARD_BEAM_MM) -> Floats:
    """The mean flexural strength of EN 1992-1-1:2004, 3.1.8."""
    return np.maximum(1.6 - positive("depth_mm", depth_mm) / 1000, 1) * mean_tensile_mpa(mean_strength_mpa)


def model_code_tangent_modulus_gpa(mean_strength_mpa: ArrayLike, aggregate: str = "quartzite") -> Floats:
    """Eci of fib Model Code 2010, 5.1.7.2."""
    return 21.5 * _aggregate_factor(aggregate) * np.cbrt(positive("mean_strength_mpa", mean_strength_mpa) / 10)


def model_code_modulus_gpa(mean_strength_mpa: ArrayLike, aggregate: str = "quartzite") -> Floats:
    """The reduced modulus Ec of fib Model Code 2010, 5.1.7.2, for an elastic analysis."""
    mean = positive("mean_strength_mpa", mean_strength_mpa)
    return np.minimum(0.8 + 0.2 * mean / 88, 1) * model_code_tangent_modulus_gpa(mean, aggregate)


def model_code_flexural_mpa(mean_strength_mpa: ArrayLike, depth_mm: ArrayLike = STANDARD_BEAM_MM) -> Floats:
    """The mean flexural strength of fib Model Code 2010, 5.1.5.1."""
    size_effect = 0.06 * positive("depth_mm", depth_mm) ** 0.7
    return mean_tensile_mpa(mean_strength_mpa) * (1 + size_effect) / size_effect


def _aggregate_factor(aggregate: str) -> float:
    if aggregate.casefold() not in AGGREGATE_FACTORS:
        raise unknown("aggregate", aggregate, AGGREGATE_FACTORS)
    return AGGREGATE_FACTORS[aggregate.casefold()]
