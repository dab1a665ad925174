# SPDX-License-Identifier: GPL-3.0-or-later
"""Which satellites fly: those of the catalogues, or Walker shells, and what is amiss with them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from math import degrees, sqrt, tau
from pathlib import Path
from statistics import median_low

from sgp4.api import Satrec

from .catalogue import SUFFIXES, Satellite, mean_orbit, read_catalogue
from .geometry import EARTH_RADIUS_KM, Sky, sidereal_angle_rad
from .scenario import Constellation, Scenario, Shell

STALE_DAYS = 14
_EARTH_GRAVITY_KM3_S2 = 398600.8
_WALKER_START = datetime(2025, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Fleets:
    start: datetime
    wanted: list[Satellite]
    interfering: list[Satellite]
    sources: list[str]
    warnings: list[str]


def gather_fleets(scenario: Scenario, catalogues: Iterable[str | Path]) -> Fleets:
    """A catalogue is a file, or a folder of them. A role may also name a file of its own."""
    roles = (scenario.wanted, *scenario.interfering)
    listed, warnings = _listed(scenario, roles, [Path(path) for path in catalogues])
    epochs = [satellite.epoch for fleet in listed.values() for satellite in fleet]
    start = scenario.start or median_low(epochs or [_WALKER_START]).replace(microsecond=0)
    fleets, sources = {}, []
    for name, candidates in listed.items():
        constellation = _constellation(scenario, name)
        if candidates:
            distinct = _distinct(candidates, start)
            fleet = distinct[: constellation.most]
            if constellation.geostationary and name == scenario.wanted:
                fleet = _highest(distinct, scenario, start)
            sources.append(f"{name}: {len(fleet):,} of {len(distinct):,} catalogued satellites")
        elif constellation.shells:
            orbits = [each for shell in constellation.shells for each in _walker(shell, start)]
            fleet = [
                Satellite(f"{name.lower()}-{n}", 0, orbit) for n, orbit in enumerate(orbits, 1)
            ]
            sources.append(f"{name}: {len(fleet):,} on Walker shells")
            if epochs:
                warnings.append(f"no catalogue holds {name}, so Walker shells stand in for it")
        else:
            raise ValueError(
                f"{name!r} is not a file, a constellation of the scenario "
                f"({', '.join(scenario.constellations)}) or part of a catalogued object's name"
            )
        fleets[name] = fleet
    warnings += _epoch_warnings(
        {name: fleets[name] for name in listed if listed[name]}, scenario, start
    )
    interfering = [satellite for name in scenario.interfering for satellite in fleets[name]]
    return Fleets(start, fleets[scenario.wanted], _distinct(interfering, start), sources, warnings)


def _constellation(scenario: Scenario, name: str) -> Constellation:
    return scenario.constellations.get(name.lower(), Constellation())


def _listed(
    scenario: Scenario, roles: Sequence[str], paths: Sequence[Path]
) -> tuple[dict[str, list[Satellite]], list[str]]:
    """The catalogued objects of each role, and a warning for each path that gave none."""
    own_file = [
        name
        for name in roles
        if name.lower() not in scenario.constellations and Path(name).is_file()
    ]
    listed = {name: read_catalogue(Path(name)) if name in own_file else [] for name in roles}
    unused = []
    for path in paths:
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix.lower() in SUFFIXES)
        satellites = [satellite for file in files for satellite in read_catalogue(file)]
        found = {
            name: [each for each in satellites if _belongs(each, name, scenario)]
            for name in listed.keys() - own_file
        }
        if not any(found.values()):
            unused.append(
                f"{path} holds no object of {' or '.join(listed)}; to use all that a file holds, "
                "name it as the wanted or the interfering constellation"
            )
        for name, fleet in found.items():
            listed[name] += fleet
    if paths and len(unused) == len(paths):
        raise ValueError(unused[0])
    return listed, unused


def _belongs(satellite: Satellite, name: str, scenario: Scenario) -> bool:
    if _constellation(scenario, name).geostationary:
        turns_per_day = satellite.orbit.no_kozai * 1440 / tau
        return bool(abs(turns_per_day - 1.0027) < 0.002 and degrees(satellite.orbit.inclo) < 1)
    return name.lower() in satellite.name.lower()


def _distinct(satellites: Sequence[Satellite], start: datetime) -> list[Satellite]:
    """In catalogue order, each with its elements nearest the start. Number 0 means unknown."""
    nearest_last = sorted(satellites, key=lambda each: abs(each.epoch - start), reverse=True)
    numbered = {each.number: each for each in nearest_last if each.number}
    return [numbered[n] for n in sorted(numbered)] + [
        each for each in satellites if not each.number
    ]


def _highest(fleet: Sequence[Satellite], scenario: Scenario, start: datetime) -> list[Satellite]:
    links = Sky(fleet, scenario, start).links(range(1))
    return [fleet[links.satellite[links.elevation_deg.argmax()] if len(links.step) else 0]]


def _walker(shell: Shell, start: datetime) -> list[Satrec]:
    radius_km = EARTH_RADIUS_KM + shell.altitude_km
    turns_per_day = sqrt(_EARTH_GRAVITY_KM3_S2 / radius_km**3) * 86400 / tau
    first_node_deg = shell.longitude_deg + degrees(sidereal_angle_rad(start))
    return [
        mean_orbit(
            start,
            turns_per_day,
            eccentricity=0,
            inclination_deg=shell.inclination_deg,
            node_deg=(first_node_deg + shell.spread_deg * plane / shell.planes) % 360,
            perigee_deg=0,
            anomaly_deg=360 * (slot + shell.phasing * plane / shell.planes) / shell.per_plane % 360,
        )
        for plane in range(shell.planes)
        for slot in range(shell.per_plane)
    ]


def _epoch_warnings(
    catalogued: Mapping[str, Sequence[Satellite]], scenario: Scenario, start: datetime
) -> Iterator[str]:
    end, limit = start + timedelta(hours=scenario.duration_h), timedelta(STALE_DAYS)
    epochs = {name: sorted(each.epoch for each in fleet) for name, fleet in catalogued.items()}
    extremes = [some[index] for some in epochs.values() for index in (0, -1)]
    if extremes and max(extremes) - min(extremes) > limit:
        yield "the epochs are mixed: " + ", ".join(
            f"{name} {some[0]:%Y-%m-%d} to {some[-1]:%Y-%m-%d}" for name, some in epochs.items()
        )
    for name, some in epochs.items():
        ages = [max(abs(start - epoch), abs(end - epoch)) for epoch in some]
        if stale := sum(age > limit for age in ages):
            yield (
                f"{stale:,} of {name}'s {len(some):,} element sets are stale: their epochs lie up "
                f"to {max(ages).days} days from the simulated time ({start:%Y-%m-%d} on), so they "
                "show a likely sky and not the real one"
            )
