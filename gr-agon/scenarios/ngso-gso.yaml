# SPDX-License-Identifier: GPL-3.0-or-later
# The station of Table II listens to a geostationary satellite, under both NGSO fleets.
format_version: 1

wanted: gso
interfering: [starlink, oneweb]
wanted_eirp_dbw: 54
modulations: [BPSK, QPSK, 8PSK]  # those that its C/N of 15 dB can carry
