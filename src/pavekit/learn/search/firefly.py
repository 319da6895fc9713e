"""The firefly algorithm, by Equations 1 to 4 of the recycled-concrete flexural strength paper."""

from collections.abc import Callable, Sequence

import numpy as np

from pavekit.arrays import Floats
from pavekit.learn.search.space import Settings, Space, Trace, as_losses, check_space, settings_at, spread_out
from pavekit.progress import Progress, silent


def firefly_search(
    losses_of: Callable[[list[Settings]], Sequence[float]],
    space: Space,
    *,
    n_fireflies: int = 10,
    n_generations: int = 10,
    attraction: float = 1.0,
    absorption: float = 5.0,
    randomness: tuple[float, float] = (1.0, 0.15),
    seed: int = 0,
    progress: Progress = silent,
) -> Trace:
    """`losses_of` gets a whole generation, so that it can work in parallel. The lower the loss, the brighter.

    `attraction` is the paper's β₀ and `absorption` its γ. Its α falls geometrically between the two `randomness`
    values, as a share of each setting's range.
    """
    check_space(space, min(n_fireflies, n_generations))
    rng = np.random.default_rng(seed)
    positions = spread_out(space, n_fireflies, rng)
    tried, losses = [], []
    for generation, alpha in enumerate(np.geomspace(*randomness, n_generations)):
        progress("Moving fireflies", generation / n_generations)
        swarm = [settings_at(space, position) for position in positions]
        tried += swarm
        losses.append(as_losses(losses_of(swarm)))
        positions = fly(positions, losses[-1], attraction, absorption, alpha, rng)
    return Trace(tuple(tried), np.concatenate(losses))


def fly(
    positions: Floats, losses: Floats, attraction: float, absorption: float, alpha: float, rng: np.random.Generator
) -> Floats:
    """Each firefly moves towards every brighter one in turn, the brightest last. One with none brighter wanders."""
    moved = positions.copy()
    for j in np.argsort(-losses, kind="stable"):
        dimmer = losses > losses[j]
        gap = positions[j] - moved[dimmer]
        pull = attraction * np.exp(-absorption * np.square(gap).sum(axis=1, keepdims=True))
        moved[dimmer] += pull * gap + alpha * rng.uniform(-0.5, 0.5, gap.shape)
    brightest = losses == losses.min()
    moved[brightest] += alpha * rng.uniform(-0.5, 0.5, moved[brightest].shape)
    return moved.clip(0, 1)
