# SPDX-License-Identifier: GPL-3.0-or-later
"""The real `nirfsa` client, against a stand-in for NI's server."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import grpc
import nirfsa
import numpy as np
import pmt
import pytest
from gnuradio import agon, blocks, gr

import rfsa_stand_in as ni
from flowgraphs import run
from rfsa_stand_in import RESOURCE, StandIn
from simulated_links import noise, of_type
from waiting import wait_until


def source_on(server, **settings):
    return agon.rfsa_source(RESOURCE, 1e6, 1.2e9, server=server.address, **settings)


@pytest.fixture(params=["server", "local driver"])
def open_source(request, monkeypatch):
    """The local path needs NI's driver, so there `nirfsa` itself is pointed at the stand-in."""

    def open_local(server):
        remote = nirfsa.GrpcSessionOptions(grpc.insecure_channel(server.address), "local")
        session = nirfsa.Session
        monkeypatch.setattr(nirfsa, "Session", lambda name, **_: session(name, grpc_options=remote))
        return agon.rfsa_source(RESOURCE, 1e6, 1.2e9)

    return source_on if request.param == "server" else open_local


@contextmanager
def running(source):
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(source, sink)
    flowgraph.start()
    try:
        yield sink
    finally:
        source.end()
        flowgraph.wait()


def wait_for_samples(sink, count):
    wait_until(lambda: len(sink.data()) >= count)


def tags_of(sink, key):
    return {tag.offset: pmt.to_python(tag.value) for tag in sink.tags() if str(tag.key) == key}


def test_samples_arrive_bit_for_bit_and_the_device_is_freed(open_source):
    samples = noise(45_000)
    # Protobuf sends these in shorter messages, or with bytes that look like padding.
    samples[10:16] = [0, 1, 1j, complex(-0.0, 2), complex(1e-45, 1e-45), complex(np.inf, np.nan)]
    with StandIn(samples, {len(samples): ni.OVERLOAD}) as server:
        before_s = time.time()
        with running(open_source(server)) as sink:
            wait_for_samples(sink, len(samples))
        assert not server.sessions
    assert np.array(sink.data(), np.complex64).tobytes() == samples.tobytes()
    assert tags_of(sink, "rx_rate") == {0: 1e6}
    assert before_s <= sum(tags_of(sink, "rx_time")[0]) <= time.time()


def test_coerced_settings_are_read_back():
    with StandIn(noise(100), {100: ni.OVERLOAD}) as server:
        source = agon.rfsa_source(
            RESOURCE, 1_000_400, 1_200_000_300, -9.7, server=server.address, port="if0", options="A"
        )
        assert (source.get_samp_rate(), source.get_reference_level()) == (1e6, -10)
        assert (server.attributes[ni.PORT], server.options) == ("if0", "A")
        with running(source) as sink:
            wait_for_samples(sink, 100)
    assert (tags_of(sink, "rx_rate"), tags_of(sink, "rx_freq")) == ({0: 1e6}, {0: 1.2e9})


def test_an_overflow_is_a_gap_and_an_overload_ends_the_stream(open_source, caplog):
    statuses = {10_000: ni.CLIPPING, 20_000: ni.OVERFLOW, 40_000: ni.OVERLOAD}
    with StandIn(noise(50_000), statuses) as server:
        source = open_source(server)

        def chain(flowgraph):
            monitor = agon.interference_monitor(1e6)
            flowgraph.connect(source, monitor)
            return monitor

        result = run(chain, blocks.vector_sink_c())
    [loss] = [gap for gap in of_type(result.records, "gap") if gap["samples_lost"]]
    assert (loss["sample_start"], loss["reason"]) == (20_000, "samples were lost")
    assert result.block.summary()["samples_in"] == 40_000
    assert str(ni.OVERLOAD) in str(source.error)
    notices = [getattr(record, "notice", None) for record in caplog.records]
    assert notices == ["clipping", "source_restarted", None]


def test_a_restarted_server_is_found_again():
    samples = noise(3000)
    with StandIn(samples[:1000]) as first, running(source_on(first)) as sink:
        wait_for_samples(sink, 1000)
        first.__exit__()
        with StandIn(samples[1000:], {2000: ni.OVERLOAD}, first.port):
            wait_for_samples(sink, 3000)
    np.testing.assert_array_equal(sink.data(), samples)
    assert list(tags_of(sink, "rx_time")) == [0, 1000]


def test_a_retune_is_tagged_and_a_refused_one_changes_nothing(caplog):
    with StandIn(noise(5_000_000)) as server:
        source = source_on(server)
        with running(source) as sink:
            wait_for_samples(sink, 1)
            source.set_center_freq(1.3e9)
            source.set_center_freq(9e9)
            source.set_samp_rate(-1)
            wait_until(lambda: len(tags_of(sink, "rx_freq")) > 1)
    assert set(tags_of(sink, "rx_freq").values()) == {1.2e9, 1.3e9}
    assert (source.get_center_freq(), source.get_samp_rate()) == (1.3e9, 1e6)
    assert caplog.text.count("keeping the earlier setting") == 2


def test_a_session_is_shared_only_by_name():
    with StandIn(noise(1)) as server:
        source_on(server, session="dish")
        with pytest.raises(RuntimeError, match="in use"):
            source_on(server)
        source_on(server, session="dish").close()
        assert not server.sessions


def test_failures_to_open_are_one_line_and_free_the_device():
    with StandIn(noise(1)) as server:
        with pytest.raises(
            RuntimeError, match=r"^Slot9 on 127.*not found\. Check it\. \(NI-RFSA -"
        ):
            agon.rfsa_source("Slot9", 1e6, 1e9, server=server.address)
        with pytest.raises(RuntimeError, match="out of range"):
            agon.rfsa_source(RESOURCE, 1e6, 9e9, server=server.address)
        with pytest.raises(ValueError, match="above 0"):
            agon.rfsa_source(RESOURCE, 0, 1e9, server=server.address)
        assert not server.sessions


def test_the_grc_definition_generates_a_flowgraph_that_runs(tmp_path):
    def block(block_id, **parameters):
        states = {"state": "enabled"}
        return {"name": block_id + "_0", "id": block_id, "parameters": parameters, "states": states}

    samples = noise(1000)
    with StandIn(samples, {1000: ni.OVERLOAD}) as server:
        options = {"id": "analyser", "generate_options": "no_gui", "run_options": "run"}
        flowgraph = {
            "options": {"parameters": options, "states": {"state": "enabled"}},
            "blocks": [
                block("agon_rfsa_source", samp_rate="1e6", server=server.address),
                block("blocks_file_sink", file="out.cf32"),
            ],
            "connections": [["agon_rfsa_source_0", "0", "blocks_file_sink_0", "0"]],
            "metadata": {"file_format": 1},
        }
        (tmp_path / "analyser.grc").write_text(json.dumps(flowgraph))
        subprocess.run(["grcc", "analyser.grc"], cwd=tmp_path, check=True)
        subprocess.run([sys.executable, "analyser.py"], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.fromfile(tmp_path / "out.cf32", np.complex64), samples)
