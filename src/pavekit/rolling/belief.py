"""The belief about one sub-lane's curve, given its readings and what the job has taught so far.

It is a mixture of Gaussians. Each is one account of the readings: whether the sub-lane is an ordinary or an odd
one, whether the job's noise is on the low or the high side of its estimate, and which readings were wild.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pavekit.rolling import curves
from pavekit.rolling.terms import Floats
from pavekit.rolling.track import INVALID_EFFORT, Track

KINDS = QUIET, NOISY, ODD = range(3)
ODD_SCALE = 5.0  # of the variances between sub-lanes, for a cold load or a soft spot
_ODD_CURVE = 1.5**2 + 0.7**2 * curves.BENDS  # and what it may do besides, however alike the others have been
ACCOUNTS = 5  # kept for each kind
ROLLER_SD = 0.4  # between sub-lanes, in what a change of roller adds
_NEGLIGIBLE = 2e-4

# The job's variances: first those of `curves.departures`, then those of a reading.
DEPARTURES = 8
TURNS = DEPARTURES - 1
NOISE, EARLY_NOISE, UNSTATED_NOISE, LINGERING_NOISE, WILD_NOISE = range(DEPARTURES, DEPARTURES + 5)
LINGER = 0.75  # the correlation, from one pass to the next, of the part of the noise that lingers


@dataclass(frozen=True)
class Expectation:
    """What the job leads us to expect of a sub-lane. Its state is a curve, then the gain from a change of roller."""

    mean: Floats
    covariance: Floats  # of the job's state
    departures: Floats
    between: Floats  # the covariance between sub-lanes
    variances: Floats
    noise_doubt: float  # the SD of the log of a reading's variance
    wild_rate: float
    odd_rate: float


@dataclass(frozen=True)
class Layout:
    """A sub-lane's readings, and any further points on its curve, in terms of the job's state."""

    design: Floats  # point × state
    between: Floats  # point × point
    oddness: Floats  # what an odd sub-lane adds to that
    noise_shapes: Floats  # NOISE, EARLY_NOISE and UNSTATED_NOISE × point
    stated: Floats  # the variance that each reading came with
    noise: Floats  # the variance of each reading's own error
    lingering: Floats  # point × point, of unit size


@dataclass(frozen=True)
class Belief:
    """Arrays have a row for each account; `mean` and `variance` a column for now and for each horizon."""

    weight: Floats
    mean: Floats
    variance: Floats
    next_mean: Floats  # of the next reading
    next_variance: Floats
    with_next: Floats  # each column's covariance with the next reading
    job_doubt: Floats  # the SD of the job's own growth from now to each horizon
    odd: NDArray[np.bool_]
    wild: NDArray[np.bool_]  # account × reading
    likeliest: NDArray[np.bool_]  # what `Track.wild` keeps for the next reading

    def density(self, column: int = 0) -> tuple[float, float]:
        """The mean and variance over all accounts."""
        mean = float(self.weight @ self.mean[:, column])
        return mean, float(self.weight @ (self.variance[:, column] + (self.mean[:, column] - mean) ** 2))


def lay_out(track: Track, expected: Expectation, ahead: Floats) -> Layout:
    efforts = np.concatenate([track.efforts, track.effort + ahead])
    on_curve = curves.at_passes(efforts)
    design = np.zeros((len(efforts), len(expected.mean)))
    design[:, :-1] = on_curve
    between = on_curve @ expected.between @ on_curve.T
    if track.roller_changes:
        effects = track.roller_effects(efforts)
        design[:, -1] = effects[:, 0]
        between += ROLLER_SD**2 * effects @ effects.T
    if track.invalid:
        slope = on_curve @ curves.slopes(expected.mean[:-1])
        doubt = INVALID_EFFORT * slope[:, None] * (efforts[:, None] > np.array(track.invalid))
        between += doubt @ doubt.T
    # Readings to come are taken to be like the last.
    sds = np.array(track.stated_sds + (track.stated_sds[-1:] or (np.nan,)) * len(ahead))
    bare = np.isnan(sds)
    shapes = np.array([bare, bare * np.exp((1 - efforts) / 3), ~bare])
    stated = np.where(bare, 0.0, sds**2)
    noise = stated + expected.variances[NOISE:LINGERING_NOISE] @ shapes
    oddness = (ODD_SCALE - 1) * between + on_curve @ _ODD_CURVE @ on_curve.T
    return Layout(design, between, oddness, shapes, stated, noise, LINGER ** np.abs(efforts[:, None] - efforts))


def infer(track: Track, expected: Expectation, horizons: Floats) -> Belief:
    """The belief now and `horizons` passes on, the first of which is 1."""
    layout, n = lay_out(track, expected, np.concatenate([[0.0], horizons])), len(track.densities)
    prior_mean = layout.design @ expected.mean
    ordinary = layout.design @ expected.covariance @ layout.design.T + layout.between
    prior = np.array([ordinary, ordinary, ordinary + layout.oddness])
    spread = np.exp(expected.noise_doubt * np.array([-1.0, 1.0, 0.0]))
    noise = layout.stated + spread[:, None] * (layout.noise - layout.stated)

    wild = _accounts(track)
    readings = (
        prior[:, None, :n, :n] + np.eye(n) * (noise[:, None, :n] + expected.variances[WILD_NOISE] * wild)[:, :, None, :]
    )
    lingering = expected.variances[LINGERING_NOISE] * layout.lingering
    readings += lingering[:n, :n]
    inverse = np.linalg.inv(readings)
    surprise = np.array(track.densities) - prior_mean[:n]
    pull = inverse @ surprise
    odd = expected.odd_rate
    score = (
        np.log([(1 - odd) / 2, (1 - odd) / 2, odd])[:, None]
        + wild.sum(axis=2) * np.log(expected.wild_rate / (1 - expected.wild_rate))
        - 0.5 * (pull @ surprise + np.linalg.slogdet(readings)[1])
    )
    weight = np.exp(score - score.max())
    kind, account = kept = np.nonzero(weight > _NEGLIGIBLE)
    cross = prior[kind, :n, n:]
    gain = inverse[kept] @ cross
    cross_next = cross[:, :, 1] + lingering[:n, n + 1]  # with the next reading, whose error follows theirs
    gain_next = (inverse[kept] @ cross_next[:, :, None])[:, :, 0]
    unheard = prior[:, n + 1, n + 1] + noise[:, n + 1] + lingering[0, 0]
    growth = layout.design[n:] - layout.design[n]
    return Belief(
        weight=weight[kept] / weight[kept].sum(),
        mean=prior_mean[n:] + surprise @ gain,
        variance=np.maximum(prior.diagonal(axis1=1, axis2=2)[kind, n:] - (gain * cross).sum(axis=1), 1e-6),
        next_mean=prior_mean[n + 1] + gain_next @ surprise,
        next_variance=unheard[kind] - (gain_next * cross_next).sum(axis=1),
        with_next=prior[kind, n + 1, n:] - (gain * cross_next[:, :, None]).sum(axis=1),
        job_doubt=np.sqrt(np.maximum(((growth @ expected.covariance) * growth).sum(axis=1), 0)),
        odd=kind == ODD,
        wild=wild[kind, account],
        likeliest=wild[np.arange(len(KINDS))[:, None], np.argsort(-score, axis=1)[:, :ACCOUNTS]],
    )


def _accounts(track: Track) -> NDArray[np.bool_]:
    """The accounts kept so far, each split in two by a reading that they do not cover yet."""
    wild = np.zeros((len(KINDS), 1, 0), dtype=bool) if track.wild is None else track.wild
    _, accounts, covered = wild.shape
    if covered == len(track.densities):
        return wild
    split = np.zeros((len(KINDS), 2 * accounts, covered + 1), dtype=bool)
    split[:, :accounts, :-1] = split[:, accounts:, :-1] = wild
    split[:, accounts:, -1] = True
    return split
