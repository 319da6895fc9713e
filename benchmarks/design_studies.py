"""Whether the intervals of `design` hold on tables that compile several studies.

    python benchmarks/design_studies.py

In each of 5 folds, a model is fitted without a fifth of the studies and without a seventh of the other studies' mixes.
Those are offered as candidates. Only the ones inside the domain count, as `design` returns no others.
"""

import numpy as np
import pandas as pd
from design_tables import all_rows

import pavekit
from pavekit.design import Brief, design

TARGETS = {
    "rac-natural-fibre": "compressive_mpa",
    "marshall-plastic-stability": "stability_kn",
    "marshall-plastic-flow": "flow_mm",
    "marshall-plastic-voids": "air_voids_pct",
}


def held_out(table, target):
    rows = all_rows(table).drop(columns="splitting_mpa", errors="ignore").dropna(subset=target)
    inputs = [name for name in rows if name not in ("mix", "study", target)]
    studies = np.random.default_rng(0).permutation(rows["study"].unique())
    for fold in range(5):
        new = rows["study"].isin(studies[fold::5])
        mixes = np.random.default_rng(fold).permutation(rows["mix"][~new].unique())
        unseen = rows[new | rows["mix"].isin(mixes[::7])]
        model = pavekit.fit(rows.drop(unseen.index), target, inputs=inputs, mix="mix", study="study")
        ours, plain = design(model, Brief(maximise=target), candidates=unseen).candidates, model.predict(unseen)
        covered = {
            name: unseen[target].between(said[f"{target}_low"], said[f"{target}_high"])
            for name, said in (("design", ours), ("predict", plain))
        }
        yield pd.DataFrame(covered).assign(table=table, new_study=new)[ours["in_domain"]]


if __name__ == "__main__":
    tests = pd.concat([fold for pair in TARGETS.items() for fold in held_out(*pair)])
    groups = pd.concat([tests, tests.assign(table="all")]).groupby(["new_study", "table"])
    print(groups.mean().round(3).assign(tests=groups.size()).to_string())
