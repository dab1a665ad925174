# SPDX-License-Identifier: GPL-3.0-or-later
"""Patterns against worked values, geometry against SGP4 itself, and budgets by hand."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from sgp4.conveniences import jday_datetime

from agon_lab.orbit import Steps, draw_snapshots, load_scenario, simulate_steps, split_steps
from agon_lab.orbit.catalogue import Satellite, mean_orbit
from agon_lab.orbit.geometry import Sky, sidereal_angle_rad
from agon_lab.orbit.patterns import dish_gain_dbi, general_beam_gain_dbi, leo_beam_gain_dbi
from agon_lab.simulation.waveforms import MODULATIONS

START = datetime(2025, 10, 7, tzinfo=timezone.utc)


@pytest.fixture(scope="module")
def steps():
    return simulate_steps(load_scenario(duration_h=2))


@pytest.mark.parametrize(
    ("dish_m", "frequency_ghz", "gains_dbi"),
    [
        (0.6, 11.7, [35.09, 34.75, 33.72, 29.61, 22.75, 11.53, 4, -3.53, -9, -5, -5]),
        (1.2, 10.7, [40.33, 39.19, 35.75, 21.99, 17.07, 11.53, 4, -3.53, -9, -4, -9]),
        (1.2, 11.7, [41.11, 39.74, 35.63, 21.32, 17.07, 11.53, 4, -3.53, -9, -4, -9]),
        (1.2, 12.5, [41.69, 40.12, 35.43, 21.47, 17.07, 11.53, 4, -3.53, -9, -4, -9]),
        (3, 11.7, [49.77, 41.2, 29, 21.47, 17.07, 11.53, 4, -5.03, -12, -7, -12]),
    ],
)
def test_s1428(dish_m, frequency_ghz, gains_dbi):
    angles = [0, 0.5, 1, 2, 3, 5, 10, 20, 50, 100, 150]
    found = dish_gain_dbi(angles, dish_m * frequency_ghz / 0.299792458)
    np.testing.assert_allclose(found, gains_dbi, atol=0.006)


@pytest.mark.parametrize(
    ("pattern", "floor_dbi", "gains_dbi"),
    [
        (leo_beam_gain_dbi, 0, [35, 33.83, 32, 28.25, 22.7, 20.28, 12.76, 5.23, 0.83, 0, 0]),
        (leo_beam_gain_dbi, 5, [35, 33.83, 32, 28.25, 22.7, 20.28, 12.76, 5.23, 5, 5, 5]),
        (general_beam_gain_dbi, 0, [35, 33.52, 32, 29.49, 23.14, 15, 15, 7.6, 3.19, 0, 3.75]),
    ],
)
def test_s1528(pattern, floor_dbi, gains_dbi):
    angles = [0, 1, 1.6, 2.4, 4, 5, 10, 20, 30, 60, 120]
    np.testing.assert_allclose(pattern(angles, 35, 1.6, floor_dbi), gains_dbi, atol=0.006)


def test_interpolated_passes_are_those_of_sgp4_at_every_step():
    rng = np.random.default_rng(0)
    orbits = [
        mean_orbit(START, turns, eccentricity, *rng.uniform([50, 0, 0, 0], [98, 360, 360, 360]))
        for turns, eccentricity in [(15.8, 0.001), (15.1, 0.001), (13.2, 0), (2, 0.7)] * 5
    ]
    scenario = load_scenario(latitude_deg=45, longitude_deg=0)
    station, up = np.array([4517.5909, 0, 4487.3484]), np.array([1, 0, 1]) / np.sqrt(2)
    links = Sky([Satellite("", 0, each) for each in orbits], scenario, START).links(range(3001))

    times = [START + timedelta(seconds=10 * step) for step in range(3001)]
    days, fractions = np.array([jday_datetime(time) for time in times]).T.copy()
    turned = np.exp(-1j * np.array([sidereal_angle_rad(time) for time in times]))
    for index, orbit in enumerate(orbits):
        x, y, z = orbit.sgp4_array(days, fractions)[1].T
        fixed = (x + 1j * y) * turned
        offset = np.column_stack([fixed.real, fixed.imag, z]) - station
        range_km = np.linalg.norm(offset, axis=1)
        elevation_deg = np.degrees(np.arcsin(offset @ up / range_km))
        rows = links.satellite == index
        seen = links.step[rows]
        assert set(np.flatnonzero(elevation_deg > 10.02)) <= set(seen)
        np.testing.assert_allclose(links.range_km[rows], range_km[seen], atol=0.3)
        np.testing.assert_allclose(links.elevation_deg[rows], elevation_deg[seen], atol=0.02)
    assert len(links.step) > 1000


def test_the_worked_epfd_of_one_satellite_overhead():
    def overhead(altitude_km):
        shell = {"altitude_km": altitude_km, "inclination_deg": 0, "planes": 1, "per_plane": 1}
        return {"shells": [shell]}

    scenario = load_scenario(
        wanted="high",
        interfering="low",
        constellations={"high": overhead(35786), "low": overhead(550)},
        latitude_deg=0,
        longitude_deg=0,
        duration_h=0,
        frequency_ghz=11.7,
        interfering_eirp_dbw=-1 + 10 * np.log10(50e6 / 40e3),
        noise_temperature_k=150,
        additional_loss_db=0,
    )
    steps = simulate_steps(scenario)
    assert steps.epfd_db[0] == pytest.approx(-126.80, abs=0.1)
    assert steps.inr_db[0] - steps.epfd_db[0] == pytest.approx(160 - 0.89, abs=0.05)


def test_table_ii_puts_the_limit_at_an_inr_of_minus_19_6_db(steps):
    np.testing.assert_allclose(steps.inr_db - steps.epfd_db - 174.5, -19.6, atol=0.05)
    assert np.median(steps.cnr_db) == pytest.approx(39.5, abs=0.3)
    assert np.array_equal(steps.label, steps.epfd_db > -174.5) and 0.3 < steps.label.mean() < 0.7
    np.testing.assert_allclose((10 ** (steps.link_inr_db / 10)).sum(1), 10 ** (steps.inr_db / 10))


def test_doppler_is_the_rate_of_the_range(steps):
    same = np.diff(steps.wanted) == 0
    from_range_hz = -np.diff(steps.range_km) * 1e3 / 10 / steps.scenario.wavelength_m
    midway_hz = (steps.doppler_hz[1:] + steps.doppler_hz[:-1]) / 2
    np.testing.assert_allclose(midway_hz[same], from_range_hz[same], atol=100)


def test_rain_fades_the_link_and_leaves_the_labels():
    wet, dry = (
        simulate_steps(load_scenario("ngso-gso", band="ka", duration_h=0.1, rain_fade_db=fade))
        for fade in (None, 0)
    )
    assert np.array_equal(wet.epfd_db, dry.epfd_db) and np.ptp(dry.elevation_deg) < 0.05
    fade_db = 6 / np.sin(np.radians(35.2))
    warming_db = 10 * np.log10(1 + 275 * (1 - 10 ** (-fade_db / 10)) / 250)
    np.testing.assert_allclose(dry.cnr_db - wet.cnr_db, fade_db + warming_db, atol=0.1)


def test_a_satellite_does_not_interfere_with_itself():
    steps = simulate_steps(load_scenario(interfering="OneWeb", duration_h=0.1))
    assert steps.off_axis_deg.min() > 1


def test_the_split_has_the_papers_sizes_and_no_step_in_two_parts(steps):
    parts = split_steps(steps, seed=3)
    sizes = [(len(part), part.label.sum()) for part in parts.values()]
    assert sizes == [(10397, 0), (1175, 0), (802, 401), (2000, 1000)]
    used = [set(part.step) for part in parts.values()]
    assert sum(map(len, used)) == len(set.union(*used))
    assert set(split_steps(steps, seed=3, scale=0.01)["test"].step) <= used[-1]


def test_a_saved_table_gives_the_same_snapshots(steps, tmp_path):
    steps.save(tmp_path / "steps.npz")
    again = Steps.load(tmp_path / "steps.npz")
    assert again.scenario == steps.scenario
    samples, modulation = draw_snapshots(steps, 5, seed=1)
    assert (
        np.array_equal(samples, draw_snapshots(again, 5, seed=1)[0]) and modulation in MODULATIONS
    )
    assert not np.array_equal(samples, draw_snapshots(steps, 5, seed=2)[0])


def test_snapshots_hold_the_powers_of_equation_4():
    steps = simulate_steps(
        load_scenario(duration_h=0, wanted_eirp_dbw=19, beam_pattern="isotropic")
    )
    samples, _ = draw_snapshots(steps, 0, seed=0, snapshots=16)
    density = np.abs(np.fft.fft(samples, norm="ortho")) ** 2
    inside = np.abs(np.fft.fftfreq(len(samples))) < 0.26
    assert density[~inside].mean() == pytest.approx(1, rel=0.02)
    ratios = 10 ** (steps.cnr_db[0] / 10) + 10 ** (steps.inr_db[0] / 10)
    assert steps.inr_db[0] > 5 and 2 * (density.mean() - 1) == pytest.approx(ratios, rel=0.02)
