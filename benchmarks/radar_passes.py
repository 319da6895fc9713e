"""Passes found on simulated shifts, against the truth: python benchmarks/radar_passes.py"""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd

from pavekit.radar.simulate.roller import Pattern
from pavekit.radar.simulate.shift import MIX, Receiver, simulate_shift
from pavekit.radar.survey import find_passes
from pavekit.specs.job import read_job

SHIFT = Pattern(lanes=2, segments=3)
CASES = {
    "two lanes on a 600 m curve": (SHIFT, Receiver()),
    "straight, one fix a second": (replace(SHIFT, radius_m=np.inf), Receiver(fixes_per_second=1)),
    "a 150 m curve, short segments": (replace(SHIFT, radius_m=150, segment_m=40, segments=4), Receiver()),
    "two sub-lanes, 900 m of road": (
        Pattern(segments=12, sublanes=2, passes=6, segment_m=75, radius_m=-2000),
        Receiver(),
    ),
    "GPS that also drifts by 0.15 m": (SHIFT, Receiver(drift_m=0.15)),
    "GPS that also drifts by 0.3 m": (SHIFT, Receiver(drift_m=0.3)),
}


def score(pattern, receiver, seed):
    """A row per true pass. The aggregate's dielectric is the true one, so that the error is the radar's own."""
    with tempfile.TemporaryDirectory() as folder:
        files = simulate_shift(folder, pattern=pattern, receiver=receiver, scans_per_second=5, seed=seed)
        job = read_job(files.job)
        mix = job.mix.model_copy(update={"cores": None, "aggregate_dielectric": MIX.aggregate_dielectric})
        lane = job.lane.model_copy(update={"first_sublane": None})
        passes = find_passes(files.survey, job=job.model_copy(update={"mix": mix, "lane": lane})).passes
        truth = pd.read_csv(files.truth)
    rows = []
    for true in truth.to_dict("records"):
        made = min(passes, key=lambda made: abs(made.visit.first_scan + made.visit.last_scan - 2 * true["middle_scan"]))
        right = (made.sublane, made.number) == (true["sublane"], true["pass"])
        error = abs(made.density - true["density"]) if made.valid else np.nan
        rows.append((right, made.valid and made.sublane != true["sublane"], error, made.valid == true["valid"]))
    return pd.DataFrame(rows, columns=["right", "misled", "error", "judged"])


if __name__ == "__main__":
    print("| shift | passes | right sub-lane and number | valid, in a wrong sub-lane | validity right", end=" ")
    print("| density: mean error | within 0.2 | worst |")
    print("|---|---|---|---|---|---|---|---|")
    for name, case in CASES.items():
        found = pd.concat([score(*case, seed) for seed in range(3)])
        error = found.error.dropna()
        print(
            f"| {name} | {len(found)} | {found.right.mean():.1%} | {found.misled.sum()} | {found.judged.mean():.1%}"
            f" | {error.mean():.3f} | {(error <= 0.2).mean():.1%} | {error.max():.2f} |"
        )
