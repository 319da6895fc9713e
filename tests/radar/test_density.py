import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pavekit.errors import InputError
from pavekit.radar.density import DensityModel, density_model
from pavekit.specs.survey import Mix

TRUE = DensityModel(2.49, 2.72, 5.8, 6.5)
MIX = Mix(gmm=2.49, gse=2.72, binder_pct=5.8)
DIELECTRIC = np.array([4.7, 4.9, 5.1, 5.3, 5.5])


@given(st.floats(5.5, 9), st.floats(4, 7), st.floats(88, 99))
def test_the_inverse_gives_the_density_back(aggregate, binder_pct, density):
    model = density_model(Mix(gmm=2.5, binder_pct=binder_pct, aggregate_dielectric=aggregate))
    dielectric = model.dielectric(density)
    assert model.density_pct(dielectric) == approx(density, abs=0.01) or density < model.density_pct(
        model.lowest_dielectric
    )


def test_the_aggregate_has_no_default_and_a_guess_is_doubted():
    with pytest.raises(InputError, match="no default"):
        density_model(MIX)
    assert density_model(MIX.model_copy(update={"aggregate_dielectric": 6.5})).calibration_sd(5.0) > 1.5


def test_a_blend_is_mixed_by_volume():
    stones = [
        {"share_pct": 50, "dielectric": 4, "specific_gravity": 2},
        {"share_pct": 50, "dielectric": 9, "specific_gravity": 3},
    ]
    assert density_model(Mix(gmm=2.49, binder_pct=5.8, aggregates=stones)).aggregate_dielectric == approx(2.4**2)


@pytest.mark.parametrize(
    ("header", "convert"),
    [
        ("Density (% Gmm)", lambda pct: pct),
        ("density_pct", lambda pct: pct),
        ("Air voids (%)", lambda pct: 100 - pct),
        ("%Gmm", lambda pct: pct),
        ("Bulk specific gravity", lambda pct: pct * 0.0249),
        ("Bulk density (Gmb)", lambda pct: pct * 0.0249),
        ("Gmb", lambda pct: pct * 0.0249),
        ("Core density (kg/m³)", lambda pct: pct * 0.0249 * 1000),
        ("Density (lb/ft3)", lambda pct: pct * 0.0249 * 62.43),
    ],
)
def test_cores_recover_the_aggregate_in_any_unit(header, convert):
    model = density_model(MIX, pd.DataFrame({"Dielectric": DIELECTRIC, header: convert(TRUE.density_pct(DIELECTRIC))}))
    assert model.aggregate_dielectric == approx(6.5, abs=0.003)
    assert model.cores.rmse < 0.02
    assert model.calibration_sd(5.1) > 0.1  # a perfect fit of five cores is luck


def test_the_density_in_percent_is_told_from_those_behind_it():
    percent = TRUE.density_pct(DIELECTRIC)
    sheet = {"Dielectric": DIELECTRIC, "Density (kg/m3)": 25.1 * percent, "Gmm": 2.51, "Compaction (%)": percent}
    assert density_model(MIX, pd.DataFrame(sheet)).aggregate_dielectric == approx(6.5, abs=0.003)


@pytest.mark.parametrize("density", [[2300.0] * 5, [0.92] * 5, [145.0] * 5])
def test_a_unit_is_never_guessed(density):
    with pytest.raises(InputError, match="Put its unit in the header"):
        density_model(MIX, pd.DataFrame({"dielectric": DIELECTRIC, "density": density}))


def test_a_core_is_left_out_of_its_own_prediction():
    density = TRUE.density_pct(DIELECTRIC) + np.array([0, 0, 3, 0, 0])
    model = density_model(MIX, pd.DataFrame({"dielectric": DIELECTRIC, "density": density}))
    assert model.cores.left_out_pct[2] == approx(density[2] - 3, abs=0.02)
    assert len(model.notes) == 1


def test_the_calibration_interval_covers():
    random, inside = np.random.default_rng(0), []
    for _ in range(60):
        cores = pd.DataFrame(
            {"dielectric": DIELECTRIC, "density": TRUE.density_pct(DIELECTRIC) + random.normal(0, 0.7, 5)}
        )
        model = density_model(MIX, cores)
        inside.append(abs(model.density_pct(5.1) - TRUE.density_pct(5.1)) <= 1.645 * model.calibration_sd(5.1))
    assert 0.85 <= np.mean(inside) < 1
