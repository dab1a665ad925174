# SPDX-License-Identifier: GPL-3.0-or-later
"""Random ground stations to train on, from ideal to far rougher than the benchmark."""

from dataclasses import replace
from functools import partial

import numpy as np

from agon_lab.simulation import waveforms
from agon_lab.simulation.benchmark import LOWEST_CNR_DB, neighbour, random_phase
from agon_lab.simulation.link import Course, Extra, Link, Receiver
from agon_lab.simulation.transmitter import Carrier

ROLLOFFS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.25, 0.25, 0.25, 0.35, 0.35, 0.5, 0.6, 0.8)


class StationDraw:
    """Draws one station. Faults grow likelier with its roughness; a `steady` one has none."""

    def __init__(
        self,
        rng: np.random.Generator,
        snapshot_length: int,
        clean_snapshots: int,
        snapshots: int,
        steady: bool,
    ) -> None:
        self._rng, self._steady = rng, steady
        self.roughness = float(rng.choice([0.0, 0.15, 0.5, 1.0], p=[0.25, 0.3, 0.25, 0.2]))
        self.fixed_gain = rng.random() < 0.4
        # Never both: a rise in gain with a fade is the very image of wideband interference.
        self._change = rng.choice(["fade", "gain", "none"], p=[0.27, 0.12, 0.61])
        if steady:
            self.roughness, self._change = 0, "none"
        samples_per_symbol = rng.choice(
            [2.5, rng.uniform(2, 3), rng.uniform(3, 6)], p=[0.4, 0.45, 0.15]
        )
        self._symbol_rate = min(waveforms.nearby_quick_rate(1 / samples_per_symbol), 0.5)
        self.snapshot_samples = round(snapshot_length / 2.5 / self._symbol_rate)
        self._later = clean_snapshots * self.snapshot_samples  # changes come after the profile
        self._end = (clean_snapshots + snapshots) * self.snapshot_samples

    def _has(self, chance: float) -> bool:
        return self._rng.random() < chance * self.roughness

    def _moment(self) -> int:
        return int(self._rng.uniform(self._later, self._end))

    def _wander(self, spread_db: float) -> Course:
        """Changes over anything from a snapshot to the whole recording."""
        times = np.arange(
            0, 2 * self._end, self.snapshot_samples * 10 ** self._rng.uniform(-0.2, 1.3)
        )
        return tuple(zip(times, self._rng.normal(0, spread_db, len(times)), strict=True))

    def _steps(self, lowest_db: float, highest_db: float) -> Course:
        """Jumps and ramps between levels."""
        rng, level = self._rng, 0.0
        points: list[tuple[float, float]] = []
        for moment in sorted(self._moment() for _ in range(rng.integers(2, 7))):
            moment = max(moment, int(points[-1][0]) + 1 if points else 0)
            duration = rng.choice([1, 10 ** rng.uniform(-1, 1) * self.snapshot_samples])
            target = rng.uniform(lowest_db, highest_db) * rng.choice([0.1, 1, 1])
            points += [(moment, level), (moment + duration, target)]
            level = target
        return tuple(points)

    def link(self) -> Link:
        rng = self._rng
        modulation = str(rng.choice(waveforms.MODULATIONS))
        lowest_db = LOWEST_CNR_DB[modulation]
        cnr_db = rng.choice(
            [
                rng.uniform(lowest_db, 30),
                rng.uniform(lowest_db - 5, lowest_db + 3),
                rng.uniform(30, 42),
            ],
            p=[0.67, 0.25, 0.08],
        )
        carrier = self._carrier(modulation, cnr_db)
        if rng.random() < 0.04 and not self._steady:
            carrier = Carrier(
                str(rng.choice(["OFDM", "FSK"])), 0.8 * self._symbol_rate, 0.25, carrier.center
            )
            cnr_db = rng.uniform(5, 25)
        fade: Course = ((0, 0),)
        if self._change == "fade":
            fade = self._steps(-8, 4)
        elif self._has(0.8):
            fade = self._wander(10 ** rng.uniform(-1.5, -0.7 if self._change == "gain" else 0))
        extras, receiver = self._extras(carrier, cnr_db), self._receiver(carrier)
        if receiver.image and (extras or abs(carrier.center) > 0.01):
            # An image that is not cancelled is interference in all but name; keep it faint.
            receiver = replace(receiver, image=random_phase(rng, -cnr_db - rng.uniform(15, 30)))
        return Link(carrier, cnr_db, fade, tuple(extras), receiver)

    def _carrier(self, modulation: str, cnr_db: float) -> Carrier:
        rng, rate = self._rng, self._symbol_rate
        rolloff = min(float(rng.choice(ROLLOFFS)), 0.8 / rate - 1)
        room = max(0.38 - rate * (1 + rolloff) / 2, 0.005)
        carrier = Carrier(
            modulation,
            rate,
            rolloff,
            rng.uniform(-1, 1) * rng.choice([0.005, room]),
            int(rng.integers(30)),
        )
        # Faults that would drown a dense constellation stay small on it.
        tolerated_db = -LOWEST_CNR_DB[modulation] - 4
        mild_db = min(-cnr_db + rng.uniform(-15, 3), tolerated_db)
        if modulation not in ("BPSK", "8QAM") and rng.random() < 0.3:
            carrier = replace(
                carrier, frame_symbols=int(rng.uniform(3300, 33000)), pilots=rng.random() < 0.6
            )
        if rng.random() < 0.08 and not self._steady:
            names = [name for name, need in LOWEST_CNR_DB.items() if need <= cnr_db + 2] or [
                modulation
            ]
            if carrier.frame_symbols:
                names = [name for name in names if name not in ("BPSK", "8QAM")] or [modulation]
            changes = sorted((self._moment(), str(rng.choice(names))) for _ in range(4))
            carrier = replace(carrier, later_modulations=tuple(changes))
        if self._has(0.6):
            carrier = replace(carrier, filter_symbols=int(rng.uniform(1.5, 5) / rolloff + 4))
        if self._has(0.6):
            carrier = replace(
                carrier,
                leakage=random_phase(rng, rng.uniform(-40, -15)),
                image=random_phase(rng, rng.uniform(-45, -22)),
            )
        if self._has(0.6):
            size = 10 ** rng.uniform(-2, -1.1)
            carrier = replace(carrier, compression=size * np.exp(1j * rng.uniform(-0.8, 0.8)))
        elif self._has(0.6):
            carrier = replace(carrier, limiter=(rng.uniform(3, 10), rng.uniform(1, 4)))
        if self._has(0.6):
            echo = (
                rng.uniform(0.3, 10),
                random_phase(rng, rng.uniform(-30, max(tolerated_db + 10, -15))),
            )
            carrier = replace(
                carrier, echoes=(echo, (rng.uniform(10, 60), random_phase(rng, mild_db - 5)))
            )
        if self._has(0.9):
            carrier = replace(
                carrier,
                phase_walk_rad=min(
                    0.3 * 10 ** ((mild_db + 4) / 20), 0.1 * 10 ** (tolerated_db / 20)
                ),
            )
        if self._has(0.5):
            carrier = replace(
                carrier, phase_jitter_rad=10 ** (min(rng.uniform(-45, -28), tolerated_db) / 20)
            )
        if self._has(0.4):
            carrier = replace(carrier, flutter=10 ** (min(rng.uniform(-45, -22), mild_db + 6) / 20))
        if self._has(0.6):
            carrier = replace(
                carrier,
                drift=rng.uniform(-1, 1)
                * rate
                * 10 ** rng.uniform(-2.5, -1.2)
                / max(self._end, 2e6),
            )
        return carrier

    def _extras(self, carrier: Carrier, cnr_db: float) -> list[Extra]:
        rng, extras = self._rng, []
        for side in (-1, 1):
            room = 0.5 - side * carrier.center - carrier.width / 2
            if room > 0.06 and carrier.modulation in LOWEST_CNR_DB and self._has(0.35):
                guard = rng.uniform(0.01, 0.3) * room + abs(carrier.drift) * self._end
                rate = waveforms.nearby_quick_rate(
                    min(rng.uniform(0.2, 1) * (room - guard) / 1.25, 0.45)
                )
                beside = neighbour(carrier, side, guard, rate, rng.uniform(-15, cnr_db + 3))
                moment, levels = self._moment(), rng.permutation([0, -80])
                course = (
                    ((moment, levels[0]), (moment + 1, levels[1]))
                    if rng.random() < 0.5
                    else self._wander(0.3)
                )
                extras.append(replace(beside, course=course, fades_with_carrier=rng.random() < 0.5))
        if self._has(0.6):  # the uplink's noise, or distortion that nothing here models
            width = carrier.width * rng.uniform(0.75, 1.3)
            extras.append(
                Extra(
                    lambda rng: waveforms.band_noise(rng, carrier.center, width),
                    rng.uniform(-16, -4),
                    self._wander(rng.uniform(0, 0.35)),
                    fades_with_carrier=rng.random() < 0.7,
                )
            )
        if self._has(0.25):  # clicks, or a transmitter's glitches
            period, duty = (
                self.snapshot_samples * 10 ** rng.uniform(-1.7, -0.3),
                10 ** rng.uniform(-2.3, -1),
            )
            extras.append(
                Extra(
                    lambda rng: waveforms.gated(
                        rng, waveforms.band_noise(rng, 0, 0.9), period, duty
                    ),
                    rng.uniform(-24, -11),
                    self._wander(1.5),
                )
            )
        while self._has(0.4):
            frequency = rng.uniform(-0.5, 0.5)
            inside = abs(frequency - carrier.center) < 0.55 * carrier.width + 0.03
            level_db = rng.uniform(-30, -16 if inside else 5)
            extras.append(
                Extra(
                    partial(waveforms.tone, frequency=frequency),
                    level_db,
                    self._wander(0.7),
                )
            )
        return extras

    def _receiver(self, carrier: Carrier) -> Receiver:
        rng = self._rng
        receiver = Receiver(
            gain_db=rng.uniform(-60, 30), agc=not self.fixed_gain and rng.random() < 0.5
        )
        if self._change == "gain":
            receiver = replace(receiver, gain_course=self._steps(-10, 10))
        elif self._has(0.5):
            receiver = replace(
                receiver, gain_course=self._wander(rng.uniform(0, 0.08 if self.fixed_gain else 0.6))
            )
        if self._has(1.2):
            receiver = replace(receiver, passband_db=self._passband_db(carrier))
        if self._has(0.7):
            receiver = replace(
                receiver,
                dc=random_phase(rng, rng.uniform(-40, -8)),
                image=random_phase(rng, rng.uniform(-50, -25)),
            )
        if self._has(0.3) and receiver.gain_course == ((0, 0),):
            receiver = replace(receiver, bits=8)
        return receiver

    def _passband_db(self, carrier: Carrier) -> tuple[float, ...]:
        rng = self._rng
        band = np.linspace(-0.5, 0.5, 257)
        away = (band - carrier.center) / carrier.symbol_rate
        gains_db = rng.uniform(0, 0.8) * np.sin(
            2 * np.pi * (band * rng.uniform(1, 8) + rng.random())
        )
        gains_db -= rng.uniform(0, 25) * np.abs(2 * band) ** rng.uniform(6, 20)
        if self._has(0.6):
            gains_db += rng.uniform(-4, 4) * np.clip(away, -1.3, 1.3) - rng.uniform(
                0, 1.5
            ) * np.minimum(away**2, 1.7)
        if self._has(0.4):  # a dip or a hump under the carrier
            gains_db += rng.uniform(-3.5, 1.5) * np.exp(-((away / rng.uniform(0.2, 0.6)) ** 2))
        for side in (-1, 1):
            if self._has(0.25):  # a channel filter's edge
                edge = (1 + carrier.rolloff) / 2 + rng.uniform(0.12, 0.5)
                gains_db -= np.clip((side * away - edge) * rng.uniform(50, 400), 0, 50)
        return tuple(gains_db)
