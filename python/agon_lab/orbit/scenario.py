# SPDX-License-Identifier: GPL-3.0-or-later
"""Scenario files: the station, the fleets and the link. Each lists what differs from Table II."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from datetime import datetime, timezone
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml

from agon_dsp.recordings.sigmf_metadata import time_field
from agon_lab.shipped import shipped_folder
from agon_lab.simulation.waveforms import MODULATIONS

from .patterns import BEAM_PATTERNS, SMALLEST_DISH_WAVELENGTHS, SPEED_OF_LIGHT_M_S

FORMAT_VERSION = 1
DEFAULT_SCENARIO = "ngso-ngso"
MOST_STEPS = 1_000_000
MOST_SATELLITES = 100_000  # in one constellation's shells

_Settings = TypeVar("_Settings")


def utc_time(text: Any) -> datetime:
    """An ISO 8601 date or time, in UTC unless it gives another zone."""
    written = str(text).strip().upper().removesuffix("UTC").strip().replace("/", "-")
    written += "T00:00" * (len(written) == len("2025-10-07"))
    written = re.sub(r"([T ]\d\d:\d\d)(?![:\d])", r"\1:00", written, count=1)
    with suppress(ValueError, OverflowError):
        if (unix_time_s := time_field({"time": written}, "time")[0]) is not None:
            return datetime.fromtimestamp(float(unix_time_s), timezone.utc)
    raise ValueError(f"{text!r} is not a time like 2025-10-07T12:00:00")


def _read_with(read: Callable[[Any], Any], default: Any = MISSING) -> Any:
    return field(default=default, metadata={"read": read})


def _number(lowest: float, highest: float, kind: type = float, default: Any = MISSING) -> Any:
    def read(text: Any) -> Any:
        try:
            value = float(text)
        except (TypeError, ValueError):
            raise ValueError(f"{text!r} is not a number like 12.5, with no unit") from None
        if not lowest <= value <= highest or kind(value) != value:
            noun = "whole number" if kind is int else "number"
            raise ValueError(f"{text!r} is not a {noun} from {lowest:g} to {highest:g}")
        return kind(value)

    return _read_with(read, default)


def _one_of(names: Collection[str], text: Any) -> str:
    for name in names:
        if name.lower() == str(text).strip().lower():
            return name
    raise ValueError(f"{text!r} is not one of {', '.join(names)}")


def _names(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else str(value).split(",")
    if not (names := tuple(dict.fromkeys(filter(None, (str(each).strip() for each in items))))):
        raise ValueError("it needs at least one name")
    return names


def _mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("expected lines of the form `name: value`")
    return {str(key).lower(): item for key, item in value.items()}


def _build(kind: type[_Settings], value: Any) -> _Settings:
    given, known = _mapping(value), {each.name: each for each in fields(kind)}  # type: ignore[arg-type]
    for name in sorted(given.keys() - known.keys()):
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, known, 1))
        raise ValueError(f"there is no setting called {name!r}{hint}")
    values = {}
    for name, setting in known.items():
        if given.get(name) not in (None, ""):
            try:
                values[name] = setting.metadata["read"](given[name])
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        elif setting.default is MISSING:
            raise ValueError(f"{name} needs a value")
    return kind(**values)


@dataclass(frozen=True)
class Shell:
    """A Walker shell of circular orbits."""

    altitude_km: float = _number(160, 50000)
    inclination_deg: float = _number(0, 180)
    planes: int = _number(1, 1000, int)
    per_plane: int = _number(1, 1000, int)
    phasing: int = _number(0, 1000, int, default=0)
    spread_deg: float = _number(0, 360, default=360.0)  # of the planes: 180 makes a Walker star
    longitude_deg: float = _number(-180, 360, default=0.0)  # of the first satellite, at the start


def _shells(value: Any) -> tuple[Shell, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    shells = tuple(_build(Shell, item) for item in items)
    if sum(shell.planes * shell.per_plane for shell in shells) > MOST_SATELLITES:
        raise ValueError(f"they hold more than {MOST_SATELLITES:,} satellites")
    return shells


@dataclass(frozen=True)
class Constellation:
    shells: tuple[Shell, ...] = _read_with(_shells, ())
    most: int | None = _number(1, MOST_SATELLITES, int, default=None)
    geostationary: bool = _read_with(lambda text: _one_of(("true", "false"), text) == "true", False)


def _constellations(value: Any) -> dict[str, Constellation]:
    return {name: _build(Constellation, item or {}) for name, item in _mapping(value).items()}


@dataclass(frozen=True)
class Scenario:
    """gr-agon/scenarios/ngso-ngso.yaml explains each setting."""

    wanted: str = _read_with(str)
    interfering: tuple[str, ...] = _read_with(_names)
    constellations: Mapping[str, Constellation] = _read_with(_constellations)
    duration_h: float = _number(0, 8784)
    step_s: float = _number(0.001, 86400)
    latitude_deg: float = _number(-90, 90)
    longitude_deg: float = _number(-180, 360)
    altitude_m: float = _number(-500, 20000)
    min_elevation_deg: float = _number(0, 89)
    antenna_efficiency: float = _number(0.05, 1)
    noise_temperature_k: float = _number(3, 1e5)
    additional_loss_db: float = _number(0, 100)
    frequency_ghz: float = _number(0.1, 100)
    dish_m: float = _number(0.05, 100)
    rain_fade_db: float = _number(0, 60)
    bandwidth_mhz: float = _number(0.001, 5000)
    rolloff: float = _number(0.05, 1)
    modulations: tuple[str, ...] = _read_with(
        lambda value: tuple(_one_of(MODULATIONS, name) for name in _names(value))
    )
    wanted_eirp_dbw: float = _number(-50, 100)
    interfering_eirp_dbw: float = _number(-50, 100)
    beam_pattern: str = _read_with(lambda text: _one_of(BEAM_PATTERNS, text))
    beam_gain_dbi: float = _number(0, 70)
    beam_half_width_deg: float = _number(0.01, 90)
    beam_floor_dbi: float = _number(-30, 30)
    epfd_limit_db: float = _number(-250, -50)
    reference_bandwidth_khz: float = _number(0.001, 1e5)
    start: datetime | None = _read_with(utc_time, None)  # noqa: RUF009

    def __post_init__(self) -> None:
        if self.step_count > MOST_STEPS:
            raise ValueError(f"duration_h and step_s give more than {MOST_STEPS:,} steps")
        if self.dish_wavelengths < SMALLEST_DISH_WAVELENGTHS:
            raise ValueError(
                f"the ITU-R S.1428 pattern needs a dish_m of at least "
                f"{SMALLEST_DISH_WAVELENGTHS * self.wavelength_m:.2f} at {self.frequency_ghz:g} GHz"
            )

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "Scenario":
        return _build(cls, settings)

    @property
    def step_count(self) -> int:
        return int(round(self.duration_h * 3600 / self.step_s, 6)) + 1

    @property
    def wavelength_m(self) -> float:
        return SPEED_OF_LIGHT_M_S / (self.frequency_ghz * 1e9)

    @property
    def dish_wavelengths(self) -> float:
        return self.dish_m / self.wavelength_m

    @property
    def sample_rate_hz(self) -> float:
        return 2e6 * self.bandwidth_mhz


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, so that 010 is not 8, and refuses a name that is repeated."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise ValueError(f"line {key.start_mark.line + 1} sets {name} a second time")
            seen.add(name)
        return super().construct_mapping(node, deep)


def load_scenario(name_or_file: str | Path = DEFAULT_SCENARIO, **changes: Any) -> Scenario:
    """A shipped scenario or a YAML file. `changes` are further settings, such as band="Ka",
    interfering=["kuiper"] or modulations=["QPSK"]; those that are None change nothing."""
    shipped = {path.stem: path for path in sorted(shipped_folder("scenarios").glob("*.yaml"))}
    path = shipped.get(str(name_or_file).lower(), Path(name_or_file))
    if not path.exists():
        raise ValueError(f"the scenario {path} is neither a file nor one of {', '.join(shipped)}")
    settings: dict[str, Any] = {"bands": {}, "constellations": {}}
    _lay_over(settings, _read(shipped[DEFAULT_SCENARIO]))
    try:
        _lay_over(settings, _read(path))
        _lay_over(settings, {name: value for name, value in changes.items() if value is not None})
        del settings["bands"]
        return Scenario.from_settings(settings)
    except (ValueError, yaml.YAMLError) as error:
        raise ValueError(f"scenario {name_or_file}: {' '.join(str(error).split())}") from None


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        layer = _mapping(yaml.load(file, _Loader))
    if (version := layer.pop("format_version", "1")) != str(FORMAT_VERSION):
        raise ValueError(f"it has format_version {version}, and this gr-agon reads 1")
    return layer


def _lay_over(settings: dict[str, Any], layer: dict[str, Any]) -> None:
    for table in ("bands", "constellations"):
        for name, entry in _mapping(layer.pop(table, None) or {}).items():
            settings[table][name] = settings[table].get(name, {}) | _mapping(entry or {})
    if "band" in layer:
        settings |= settings["bands"][_one_of(settings["bands"], layer.pop("band"))]
    settings |= layer
