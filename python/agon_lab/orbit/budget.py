# SPDX-License-Identifier: GPL-3.0-or-later
"""Roles, link budgets and the aggregate EPFD, step by step."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .catalogue import Satellite
from .fleets import gather_fleets
from .geometry import Links, Sky, angle_deg
from .patterns import BEAM_PATTERNS, Floats, dish_gain_dbi
from .scenario import Scenario
from .steps import STRONGEST_KEPT, Steps

BOLTZMANN_DB = -228.6
_RAIN_TEMPERATURE_K = 275
_RAIN_LEAST_ELEVATION_DEG = 5  # lower down, the path leaves the rain through its side
_STATES_A_BLOCK = 5_000_000  # satellites × steps, which bounds the memory


def simulate_steps(scenario: Scenario, catalogues: Iterable[str | Path] = ()) -> Steps:
    """`catalogues` are TLE or OMM files, or folders of them; Walker shells fly without any."""
    fleets = gather_fleets(scenario, catalogues)
    wanted = Sky(fleets.wanted, scenario, fleets.start)
    interfering = Sky(fleets.interfering, scenario, fleets.start)
    # A satellite that has both roles does not interfere with itself.
    places = {_identity(satellite): index for index, satellite in enumerate(fleets.interfering)}
    twins = np.array([places.get(_identity(satellite), -1) for satellite in fleets.wanted])
    knots = _STATES_A_BLOCK // (len(fleets.wanted) + len(fleets.interfering))
    block = max(knots // max(wanted.steps_per_knot, 10), 1) * wanted.steps_per_knot
    blocks = []
    for first in range(0, scenario.step_count, block):
        steps = range(first, min(first + block, scenario.step_count))
        links = wanted.links(steps), interfering.links(steps)
        blocks.append(_budget(scenario, len(steps), *links, twins))
    columns = {name: np.concatenate([each[name] for each in blocks]) for name in blocks[0]}

    warnings = list(fleets.warnings)
    flown = zip(fleets.wanted + fleets.interfering, [*wanted.lost, *interfering.lost], strict=True)
    if lost := list({_identity(each): each.name for each, is_lost in flown if is_lost}.values()):
        warnings.append(
            f"{len(lost):,} objects decay, or have elements that SGP4 cannot follow, and are left "
            f"out from then on: {', '.join(lost[:5])}{', …' * (len(lost) > 5)}"
        )
    if unserved := np.count_nonzero(columns["wanted"] < 0):
        problem = f"no satellite of {scenario.wanted} is above {scenario.min_elevation_deg:g}°"
        if unserved == scenario.step_count:
            raise ValueError("; ".join([f"{problem} at any step", *warnings]))
        warnings.append(f"{problem} at {unserved:,} steps, which have no label and no signal")
    names = [satellite.name for satellite in fleets.wanted]
    return Steps(replace(scenario, start=fleets.start), fleets.sources, warnings, names, **columns)


def _identity(satellite: Satellite) -> int | str:
    return satellite.number or satellite.name


def _decibels(ratio: ArrayLike) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(10 * np.log10(ratio))


def _ranks(step: NDArray[np.intp], merit: Floats) -> NDArray[np.intp]:
    """Each link's place among those of its step: 0 for the greatest merit."""
    order = np.lexsort((-merit, step))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(step[order], step[order])
    return ranks


def _spreading_db(range_km: Floats) -> Floats:
    return _decibels(4 * np.pi * (1e3 * range_km) ** 2)


def _flux_to_noise_db(scenario: Scenario, elevation_deg: Floats) -> Floats:
    """What turns a clear-sky flux along the dish's axis, in dB(W/m²), into a C/N or an INR."""
    slant = 1 / np.sin(np.radians(np.maximum(elevation_deg, _RAIN_LEAST_ELEVATION_DEG)))
    rain_db = scenario.rain_fade_db * slant
    noise_k = scenario.noise_temperature_k + _RAIN_TEMPERATURE_K * (1 - 10 ** (-rain_db / 10))
    area_m2 = scenario.antenna_efficiency * np.pi * scenario.dish_m**2 / 4
    noise_dbw = BOLTZMANN_DB + _decibels(noise_k * scenario.bandwidth_mhz * 1e6)
    return _decibels(area_m2) - scenario.additional_loss_db - rain_db - noise_dbw


def _budget(
    scenario: Scenario, count: int, wanted: Links, others: Links, twins: NDArray[np.intp]
) -> dict[str, Any]:
    highest = _ranks(wanted.step, wanted.elevation_deg) == 0

    def serving(values: NDArray[Any], missing: float = np.nan) -> NDArray[Any]:
        column = np.full((count, *values.shape[1:]), missing, values.dtype)
        column[wanted.step[highest]] = values[highest]
        return column

    satellite, elevation_deg = serving(wanted.satellite, -1), serving(wanted.elevation_deg)
    range_km, hz_per_km_s = serving(wanted.range_km), -1e3 / scenario.wavelength_m
    doppler_hz = serving(wanted.range_rate_km_s) * hz_per_km_s
    # The rain of the wanted path fades the interferers too: those that matter lie close to it.
    to_noise_db = _flux_to_noise_db(scenario, elevation_deg)

    step = others.step
    is_other = others.satellite != np.where(satellite < 0, -1, twins[satellite])[step]
    off_axis_deg = angle_deg(others.direction, serving(wanted.direction)[step])
    beam_dbi = BEAM_PATTERNS[scenario.beam_pattern](
        others.off_nadir_deg,
        scenario.beam_gain_dbi,
        scenario.beam_half_width_deg,
        scenario.beam_floor_dbi,
    )
    dish = scenario.dish_wavelengths
    flux_db = (
        scenario.interfering_eirp_dbw
        + (beam_dbi - scenario.beam_gain_dbi)
        - _spreading_db(others.range_km)
        + (dish_gain_dbi(off_axis_deg, dish) - dish_gain_dbi(0, dish))
    )
    flux = 10 ** (flux_db / 10) * is_other
    ranks = _ranks(step, flux)
    cells = step * (STRONGEST_KEPT + 1) + np.minimum(ranks, STRONGEST_KEPT)

    def by_cell(weights: Floats) -> Floats:
        sums = np.bincount(cells, weights, count * (STRONGEST_KEPT + 1))
        return sums.astype(float).reshape(count, -1)

    link_flux = by_cell(flux)
    shift_hz = others.range_rate_km_s * hz_per_km_s - doppler_hz[step]
    total_db = np.where(satellite < 0, np.nan, _decibels(link_flux.sum(axis=1)))
    strongest = (ranks == 0) & is_other
    strongest_deg = np.full(count, np.nan)
    strongest_deg[step[strongest]] = off_axis_deg[strongest]
    reference_share = min(scenario.reference_bandwidth_khz / (1e3 * scenario.bandwidth_mhz), 1)
    return {
        "wanted": satellite,
        "elevation_deg": elevation_deg,
        "range_km": range_km,
        "doppler_hz": doppler_hz,
        "cnr_db": scenario.wanted_eirp_dbw - _spreading_db(range_km) + to_noise_db,
        "visible_links": np.bincount(step[is_other], minlength=count),
        "inr_db": total_db + to_noise_db,
        "epfd_db": total_db + _decibels(reference_share),
        "off_axis_deg": strongest_deg,
        "link_inr_db": _decibels(link_flux) + to_noise_db[:, None],
        "link_doppler_hz": by_cell(flux * shift_hz) / np.where(link_flux > 0, link_flux, 1),
    }
