"""What the sub-lanes already rolled teach about the job: its curve, its drift, its scatter and its noise.

The state has a fixed size, so an answer takes no longer at the end of a season than at its start.
"""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from pavekit.rolling import curves
from pavekit.rolling.belief import (
    DEPARTURES,
    LINGERING_NOISE,
    NOISE,
    TURNS,
    UNSTATED_NOISE,
    Belief,
    Expectation,
    Layout,
    lay_out,
)
from pavekit.rolling.terms import Floats
from pavekit.rolling.track import Track
from pavekit.rolling.variances import Variances

# One Kalman filter runs for each pairing of a speed of drift with a shape of the job's curve.
DRIFT_SDS = np.array([0.01, 0.12, 0.35])
DRIFT_ODDS = np.array([0.6, 0.3, 0.1])
SHAPE_DRIFT = 0.1  # the share of a curve's shape that is drawn anew, for each unit of its level's variance
SWITCH = 0.01  # the chance, at each sub-lane, that the speed of drift changes
CAUTION = 3.0  # how far doubt about the noise weakens the evidence for a shape, since noise can pass for a dip
ROLLER_GAIN = (0.3, 0.7)  # the mean and SD of what a change of roller adds
WILD_RATE = (0.015, 50.0)
ODD_RATE = (0.01, 50.0)


class Rate(NamedTuple):
    """How often something happens: a first guess worth `strength` trials, and fading counts."""

    guess: float
    strength: float
    events: float = 0.0
    trials: float = 0.0

    @property
    def value(self) -> float:
        return (self.guess * self.strength + self.events) / (self.strength + self.trials)

    def counted(self, events: float, trials: float) -> "Rate":
        kept = (1 - 1 / (10 * self.strength + 100)) ** trials
        return self._replace(events=kept * self.events + events, trials=kept * self.trials + trials)


class JobBelief:
    def __init__(self, reading_sd: float) -> None:
        shapes = curves.job_shapes()
        means, covariances, self._turns = (
            np.concatenate([part] * len(DRIFT_SDS)) for part in (shapes.mean, shapes.covariance, shapes.turns)
        )
        self._first_mean = np.pad(means, [(0, 0), (0, 1)], constant_values=ROLLER_GAIN[0])
        self._first_covariance = np.pad(covariances, [(0, 0), (0, 1), (0, 1)])
        self._first_covariance[:, -1, -1] = ROLLER_GAIN[1] ** 2
        self._first_odds = np.outer(DRIFT_ODDS, shapes.odds).ravel()
        self._drift = np.repeat(DRIFT_SDS, len(shapes.odds)) ** 2

        self._means = self._first_mean.copy()
        self._covariances = self._first_covariance.copy()
        self._odds = self._first_odds.copy()

        self._variances = Variances(reading_sd)
        self._wild, self._odd = Rate(*WILD_RATE), Rate(*ODD_RATE)
        self.expected = self._expect(stated=False)

    def taught(self, track: Track, belief: Belief) -> Self:
        """A copy that has taken in a sub-lane's new readings. `belief` was inferred from all of its readings."""
        if track.learned == len(track.densities):
            return self
        twin = copy(self)  # shallow, so learning must replace arrays and never write into them
        twin._variances = copy(self._variances)
        twin._learn(track, belief)
        return twin

    def _learn(self, track: Track, belief: Belief) -> None:
        old, count = track.learned, len(track.densities)
        layout, densities = lay_out(track, self.expected, np.empty(0)), np.array(track.densities)
        wild, odd = belief.weight @ belief.wild, float(belief.weight @ belief.odd)
        self._variances.learn(self.expected, layout, densities, belief, old)
        self._learn_curve(layout, densities, wild, odd, old)
        self._wild = self._wild.counted(float(wild[old:].sum()), count - old)
        if old == 0:
            self._odd = self._odd.counted(odd, 1)
            self._move_on()
        self.expected = self._expect(stated=bool(layout.noise_shapes[-1, -1]))

    def _learn_curve(self, layout: Layout, densities: Floats, wild: Floats, odd: float, old: int) -> None:
        variances = self.expected.variances
        # Readings count by their expected precision, so a doubtful one counts for little.
        noise = 1 / ((1 - wild) / layout.noise + wild / (layout.noise + variances[-1]))
        between = layout.between + odd * layout.oddness
        between += np.diag(noise) + variances[LINGERING_NOISE] * layout.lingering
        on_curve = layout.design[:, :-1]
        own_turns = variances[TURNS] * on_curve @ (self._turns - self.expected.departures[TURNS]) @ on_curve.T
        # Whitened in order, each reading says only what the sub-lane's earlier ones have not.
        root = np.linalg.cholesky(between + own_turns)
        whiten = np.linalg.inv(root)[:, old:]
        design = whiten @ layout.design
        surprise = whiten @ (densities - self._means @ layout.design.T)[:, :, None]
        cross = self._covariances @ design.mT
        spread = design @ cross + np.eye(len(densities) - old)
        inverse = np.linalg.inv(spread)
        self._means = self._means + (cross @ inverse @ surprise)[:, :, 0]
        covariances = self._covariances - cross @ inverse @ cross.mT
        self._covariances = (covariances + covariances.mT) / 2
        score = -0.5 * ((surprise.mT @ inverse @ surprise).ravel() + np.linalg.slogdet(spread)[1])
        score -= np.log(root.diagonal(axis1=1, axis2=2)[:, old:]).sum(axis=1)
        score /= 1 + CAUTION * self.expected.noise_doubt**2
        odds = self._odds * np.exp(score - score.max()) + 1e-12
        self._odds = odds / odds.sum()

    def _move_on(self) -> None:
        """Let the job drift between one sub-lane and the next."""
        # Each filter takes in those of the same shape whose drift has just switched to its own.
        odds = self._odds.reshape(len(DRIFT_SDS), -1)
        switching = (1 - SWITCH) * np.eye(len(DRIFT_SDS)) + SWITCH * DRIFT_ODDS[:, None]  # to × from
        flows = switching[:, :, None] * odds + 1e-300
        self._odds = flows.sum(axis=1).ravel()
        shares = (flows / flows.sum(axis=1, keepdims=True)).transpose(2, 0, 1)  # shape × to × from
        centred = self._means - self._odds @ self._means  # small numbers, so that second moments keep their digits
        moments = self._covariances + centred[:, :, None] * centred[:, None, :]

        def mixed(values: Floats) -> Floats:
            by_shape = values.reshape(*odds.shape, -1).transpose(1, 0, 2)
            return (shares @ by_shape).transpose(1, 0, 2).reshape(values.shape)

        moved = mixed(centred)
        self._means = self._means + moved - centred
        self._covariances = mixed(moments) - moved[:, :, None] * moved[:, None, :]

        renewed = SHAPE_DRIFT * self._drift
        self._means = self._first_mean + np.sqrt(1 - renewed)[:, None] * (self._means - self._first_mean)
        self._covariances += renewed[:, None, None] * (self._first_covariance - self._covariances)
        self._covariances[:, :-1, :-1] += self._drift[:, None, None]

    def _pooled(self) -> tuple[Floats, Floats]:
        mean = self._odds @ self._means
        gap = self._means - mean
        return mean, np.einsum("f,fij->ij", self._odds, self._covariances) + (self._odds * gap.T) @ gap

    def _expect(self, *, stated: bool) -> Expectation:
        mean, covariance = self._pooled()
        # Where a curve has a dip or a step, sub-lanes differ in the pace of the rise beneath it.
        curve, turning = mean[:-1], self._odds @ self._turns.any(axis=(1, 2))
        rise = curve + turning * (curves.SMOOTHING @ curve - curve)
        departures = curves.departures(rise, np.einsum("f,fij->ij", self._odds, self._turns))
        variances = self._variances.pooled()
        return Expectation(
            mean=mean,
            covariance=covariance,
            departures=departures,
            between=np.einsum("d,dij->ij", variances[:DEPARTURES], departures),
            variances=variances,
            noise_doubt=self._variances.doubt(UNSTATED_NOISE if stated else NOISE),
            wild_rate=self._wild.value,
            odd_rate=self._odd.value,
        )
