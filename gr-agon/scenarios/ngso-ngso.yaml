# SPDX-License-Identifier: GPL-3.0-or-later
# Table II of the Agon paper. Every other scenario starts from this one and lists what differs.
format_version: 1

wanted: oneweb
interfering: [starlink]

start:  # UTC, as 2025-10-07T12:00; left empty, the catalogues' median epoch
duration_h: 48
step_s: 10

latitude_deg: 47.69
longitude_deg: -122.03
altitude_m: 0
min_elevation_deg: 10
antenna_efficiency: 0.6
noise_temperature_k: 250
additional_loss_db: 2

band: Ku
# The dishes are equally many wavelengths wide, to 5%, so the band hardly moves the labels.
# A scenario may also set these three directly.
bands:
  C: {frequency_ghz: 4.0, dish_m: 3.7, rain_fade_db: 0}
  Ku: {frequency_ghz: 11.75, dish_m: 1.2, rain_fade_db: 0}
  Ka: {frequency_ghz: 19.7, dish_m: 0.75, rain_fade_db: 6}  # at the zenith

bandwidth_mhz: 50  # sampled at twice this
rolloff: 0.25
modulations: [BPSK, QPSK, 8PSK, 8QAM, 16APSK, 32APSK]
wanted_eirp_dbw: 48.7
interfering_eirp_dbw: 44.7  # on the axis of the beam

# Each interferer points one ITU-R S.1528 beam at its nadir.
beam_pattern: leo  # leo (recommends 1.3), general (recommends 1.2) or isotropic
beam_gain_dbi: 35
beam_half_width_deg: 1.6
beam_floor_dbi: 0

epfd_limit_db: -174.5  # dB(W/m²) in the reference bandwidth
reference_bandwidth_khz: 40

# A catalogue's objects belong to the constellation whose name is part of theirs; `most` keeps
# the lowest catalogue numbers. The Walker shells stand in when no catalogue holds any.
constellations:
  starlink:
    most: 6800
    shells:
      - {altitude_km: 550, inclination_deg: 53.0, planes: 72, per_plane: 22, phasing: 17}
      - {altitude_km: 540, inclination_deg: 53.2, planes: 72, per_plane: 22, phasing: 39}
      - {altitude_km: 485, inclination_deg: 53.0, planes: 24, per_plane: 40, phasing: 5}
      - {altitude_km: 560, inclination_deg: 43.0, planes: 50, per_plane: 40, phasing: 11}
      - {altitude_km: 570, inclination_deg: 70.0, planes: 36, per_plane: 12, phasing: 7}
      - {altitude_km: 560, inclination_deg: 97.6, planes: 6, per_plane: 40, phasing: 1}
  oneweb:
    most: 650
    shells:
      - {altitude_km: 1200, inclination_deg: 87.9, planes: 13, per_plane: 50, phasing: 6, spread_deg: 180}
  kuiper:
    shells:
      - {altitude_km: 630, inclination_deg: 51.9, planes: 34, per_plane: 34, phasing: 7}
      - {altitude_km: 610, inclination_deg: 42.0, planes: 36, per_plane: 36, phasing: 11}
      - {altitude_km: 590, inclination_deg: 33.0, planes: 28, per_plane: 28, phasing: 5}
  gso:
    geostationary: true  # of a catalogue, the one highest in the station's sky
    shells:
      - {altitude_km: 35786, inclination_deg: 0, planes: 1, per_plane: 1, longitude_deg: -119}
