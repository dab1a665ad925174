# SPDX-License-Identifier: GPL-3.0-or-later
id: agon_rfsa_source
label: NI-RFSA Source
category: '[Agon]'
flags: [python, throttle]

parameters:
- id: resource
  label: Resource
  dtype: string
  default: PXI1Slot2
- id: samp_rate
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: center_freq
  label: Centre (Hz)
  dtype: real
  default: 1.2e9
- id: reference_level
  label: Reference Level (dBm)
  dtype: real
  default: '0'
- id: server
  label: gRPC Server
  dtype: string
  default: ''
  hide: ${ 'none' if server else 'part' }
- id: port
  label: Input Port
  dtype: string
  default: ''
  hide: part
- id: options
  label: Driver Options
  dtype: string
  default: ''
  hide: part
- id: session
  label: Server Session Name
  dtype: string
  default: ''
  hide: part

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ len(resource) > 0 }
- ${ samp_rate > 0 }
- ${ center_freq >= 0 }

templates:
  imports: from gnuradio import agon
  make: |-
    agon.rfsa_source(
        ${resource},
        ${samp_rate},
        ${center_freq},
        ${reference_level},
        server=${server},
        port=${port},
        options=${options},
        session=${session})
  callbacks:
  - set_samp_rate(${samp_rate})
  - set_center_freq(${center_freq})
  - set_reference_level(${reference_level})

documentation: |-
  Acquires IQ continuously from an NI PXIe signal analyser or transceiver, as complex floats in volts. It needs NI's Python package nirfsa, and either the NI-RFSA driver on this machine or NI's gRPC Device Server on the chassis. It has not been tried on hardware.

  Resource: the device's name in NI's configuration tool, such as PXI1Slot2.
  Sample Rate, Centre: the driver may coerce them; the tags give what it chose.
  Reference Level: the strongest input expected. Too low a level clips.
  gRPC Server: HOST or HOST:PORT (31763 by default), without TLS. Leave it empty for the local driver.
  Input Port: for models with several, such as if0 on a PXIe-5831.
  Driver Options: an NI-RFSA option string, such as Simulate=1, DriverSetup=Model:5841.
  Server Session Name: with a name, a new run takes over the session that a killed run left open. Never give two running blocks one name.

  Rate, centre and level can change while running. That starts the acquisition again, as does an overflow or a lost connection. An overloaded input ends the stream.

  Tags, as from a USRP Source, on the first sample of each acquisition:
  rx_time: tuple of uint64 seconds and double fraction, Unix time from this machine's clock. It jumps by what was missed.
  rx_rate: double, samples a second.
  rx_freq: double, Hz.

file_format: 1
