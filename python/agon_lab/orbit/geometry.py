# SPDX-License-Identifier: GPL-3.0-or-later
"""Where satellites are, as the station sees them. Vectors are Earth-fixed, in kilometres."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sgp4.api import SatrecArray
from sgp4.conveniences import jday_datetime
from sgp4.propagation import gstime

from .catalogue import Satellite
from .patterns import Floats
from .scenario import Scenario

EARTH_RADIUS_KM = 6378.137
EARTH_TURN_RAD_S = 7.2921158553e-5
_FLATTENING = 1 / 298.257223563
# SGP4 runs this often, and cubics join its states. Their error is r·(ωh)⁴/384: 40 m in low orbit.
_KNOT_SPACING_S = 200
_FASTEST_KM_S = 11.5  # escape speed, and the Earth's own turning


@dataclass(frozen=True)
class Links:
    """One row for each step and each satellite that is above the least elevation then."""

    step: NDArray[np.intp]
    satellite: NDArray[np.intp]
    direction: Floats
    range_km: Floats
    range_rate_km_s: Floats
    elevation_deg: Floats
    off_nadir_deg: Floats  # of the station, seen from the satellite


def sidereal_angle_rad(time: datetime) -> float:
    return float(gstime(sum(jday_datetime(time))))


def angle_deg(first: Floats, second: Floats) -> Floats:
    """Between rows of unit vectors."""
    return np.degrees(np.arccos(np.clip(_dot(first, second), -1, 1)))


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i", first, second))


def _station(scenario: Scenario) -> tuple[Floats, Floats]:
    """Its place on the WGS 84 ellipsoid, and its zenith."""
    latitude, longitude = np.radians([scenario.latitude_deg, scenario.longitude_deg])
    up = np.append(np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)]), 0)
    up[2] = np.sin(latitude)
    squash = (1 - _FLATTENING) ** 2
    normal_km = EARTH_RADIUS_KM / np.sqrt(1 - (1 - squash) * up[2] ** 2)
    return up * (normal_km * np.array([1, 1, squash]) + scenario.altitude_m / 1e3), up


class Sky:
    """A fleet over the station. `lost` marks those that SGP4 has given up, which stay lost."""

    def __init__(self, fleet: Sequence[Satellite], scenario: Scenario, start: datetime) -> None:
        self.lost = np.zeros(len(fleet), bool)
        self.steps_per_knot = int(np.clip(_KNOT_SPACING_S // scenario.step_s, 1, 200))
        self._orbits = SatrecArray([satellite.orbit for satellite in fleet])
        apogees = np.array([1 + satellite.orbit.alta for satellite in fleet])
        self._farthest_km = 1.2 * EARTH_RADIUS_KM * apogees
        self._scenario, self._start = scenario, start

    def links(self, steps: range) -> Links:
        """Ask for the steps in order. A link's step counts from the first of these."""
        scenario, per_knot = self._scenario, self.steps_per_knot
        station, up = _station(scenario)
        spacing_s = per_knot * scenario.step_s
        knots = np.arange(steps.start, steps.stop + per_knot, per_knot)
        position, velocity, flying = self._states(np.asarray(knots * scenario.step_s, float))

        # Height over the cone of least elevation changes no faster than (1 + sine) × speed, so
        # most satellites cannot reach the cone between two knots.
        least_sine = np.sin(np.radians(scenario.min_elevation_deg))
        offset = position - station
        height_km = offset @ up - least_sine * np.sqrt(_dot(offset, offset))
        reach_km = (1 + least_sine) * _FASTEST_KM_S * spacing_s
        near = flying[:, 1:] & (height_km[:, :-1] + height_km[:, 1:] > -reach_km)
        satellite, knot = np.nonzero(near)
        ends = np.stack(
            [
                states[satellite, knot + side] * scale
                for side in (0, 1)
                for states, scale in ((offset, 1), (velocity, spacing_s))
            ],
            axis=1,
        )
        hermite = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [-3, -2, 3, -1], [2, 1, -2, 1]], float)
        powers = np.vander(np.arange(per_knot) / per_knot, 4, increasing=True)
        offset = powers @ hermite @ ends
        range_km = np.sqrt(_dot(offset, offset))
        step = knot[:, None] * per_knot + np.arange(per_knot)
        seen = (offset @ up >= least_sine * range_km) & (step < len(steps))
        velocity = ((powers[:, :3] * [1, 2, 3]) @ hermite[1:] / spacing_s @ ends)[seen]
        position, range_km = offset[seen] + station, range_km[seen]
        direction = offset[seen] / range_km[:, None]
        return Links(
            step[seen],
            satellite[np.nonzero(seen)[0]],
            direction,
            range_km,
            _dot(direction, velocity),
            90 - angle_deg(direction, up),
            angle_deg(direction, position / np.sqrt(_dot(position, position))[:, None]),
        )

    def _states(self, times_s: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Positions and velocities by satellite and time, and whether each still flies."""
        day, fraction = jday_datetime(self._start)
        errors, *inertial = self._orbits.sgp4(
            np.full_like(times_s, day), fraction + times_s / 86400
        )
        # Long after a decay SGP4 may report no error, and a place far out in space.
        failed = (errors != 0) | (_dot(inertial[0], inertial[0]) > self._farthest_km[:, None] ** 2)
        flying = ~(np.logical_or.accumulate(failed, axis=1) | self.lost[:, None])
        self.lost = ~flying[:, -1]
        turned = np.exp(-1j * (sidereal_angle_rad(self._start) + EARTH_TURN_RAD_S * times_s))
        position, velocity = ((each[..., 0] + 1j * each[..., 1]) * turned for each in inertial)
        velocity -= 1j * EARTH_TURN_RAD_S * position
        for vectors, equatorial in zip(inertial, (position, velocity), strict=True):
            vectors[..., 0], vectors[..., 1] = equatorial.real, equatorial.imag
        return inertial[0], inertial[1], flying
