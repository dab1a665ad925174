# SPDX-License-Identifier: GPL-3.0-or-later
"""interference_monitor at the ends and pauses of a stream."""

import threading

import numpy as np
import pytest
from gnuradio import agon, blocks, gr

from flowgraphs import PATIENCE_S, PausingSource, run, run_monitor, source_of, tagged_records
from simulated_links import RATE_HZ, SNAPSHOT, assert_finds_bursts, capture, of_type


class AwaitingSink(gr.sync_block):
    """Sets `arrived` when it has had so many snapshot tags and samples."""

    def __init__(self, snapshots, samples):
        super().__init__("awaiting_sink", [np.complex64], None)
        self.snapshots, self.samples, self.arrived = snapshots, samples, threading.Event()

    def work(self, inputs, _):
        tags = self.get_tags_in_window(0, 0, len(inputs[0]))
        seen = sum(str(tag.key) == "agon_snapshot" for tag in tags)
        self.snapshots -= seen  # in one step, since a test may set it meanwhile
        self.samples -= len(inputs[0])
        if self.snapshots <= 0 and self.samples <= 0:
            self.arrived.set()
        return len(inputs[0])


def paused_in_an_event(**settings):
    """A running flowgraph, every whole snapshot of which has come out."""
    count = 20 * SNAPSHOT + 8000
    source = PausingSource(capture()[:count])
    monitor = agon.interference_monitor(RATE_HZ, threads=2, **settings)
    sink = AwaitingSink(20, 20 * SNAPSHOT - 20 if settings["hold"] else count - 1)
    flowgraph = gr.top_block()
    flowgraph.connect(source, monitor, sink)
    flowgraph.start()
    assert sink.arrived.wait(PATIENCE_S / 2)
    return flowgraph, source, monitor, sink


@pytest.mark.parametrize("hold", [True, False])
def test_a_pause_in_the_input_holds_back_no_result(hold):
    flowgraph, source, monitor, _sink = paused_in_an_event(hold=hold)
    assert monitor.summary() is None
    source.resume.set()
    flowgraph.wait()
    assert monitor.summary()["events"] == 1


def test_a_stopped_flowgraph_still_gives_its_summary():
    flowgraph, source, monitor, _sink = paused_in_an_event(hold=True)
    flowgraph.stop()
    source.resume.set()
    flowgraph.wait()
    assert monitor.summary()["samples_in"] == len(source.samples)


@pytest.mark.parametrize("chunk", [None, 13])
def test_messages_are_complete_without_an_output(chunk):
    result, connected = run_monitor(capture(), output=False, chunk=chunk), run_monitor(capture())
    assert (result.results, result.events) == (connected.results, connected.events)
    assert_finds_bursts(result.events)


@pytest.mark.parametrize("output", [True, False])
@pytest.mark.parametrize("count", [1, 2, 5000])
def test_input_shorter_than_a_snapshot_is_a_gap(count, output):
    result = run_monitor(capture()[:count], output=output)
    assert [(each["type"], each["sample_count"]) for each in result.results] == [("gap", count)]
    assert result.events == [result.block.summary()]
    if output:
        assert [offset for offset, _ in result.tagged] == [0, count - 1]
        assert len(result.sink.data()) == count


@pytest.mark.parametrize("output", [True, False])
def test_empty_input_has_a_summary(output):
    result = run_monitor(capture()[:0], output=output)
    assert result.block.summary()["samples_in"] == 0
    if output:
        assert result.events == [result.block.summary()]


def test_nothing_is_lost_after_a_head_block():
    count = 20 * SNAPSHOT + 77

    def chain(flowgraph):
        monitor = agon.interference_monitor(RATE_HZ)
        flowgraph.connect(source_of(capture()), blocks.head(8, count), monitor)
        return monitor

    result = run(chain, blocks.vector_sink_c())
    assert result.tagged == run_monitor(capture()[:count]).tagged
    assert len(of_type(result.events, "event")) == 1


def test_a_head_block_downstream_ends_the_flowgraph():
    flowgraph, monitor = gr.top_block(), agon.interference_monitor(RATE_HZ)
    endless = blocks.vector_source_c(capture()[:SNAPSHOT].tolist(), repeat=True)
    flowgraph.connect(endless, monitor, blocks.head(8, 50_000), blocks.null_sink(8))
    flowgraph.run()
    assert monitor.summary()["samples_in"] >= 50_000


def test_a_second_run_starts_afresh():
    flowgraph, source, sink = gr.top_block(), source_of(capture()), blocks.vector_sink_c()
    flowgraph.connect(source, agon.interference_monitor(RATE_HZ), sink)
    flowgraph.run()
    first = tagged_records(sink)
    source.rewind()
    sink.reset()
    flowgraph.run()
    assert tagged_records(sink) == first


def test_lock_and_unlock_do_not_start_a_new_stream():
    flowgraph, monitor = gr.top_block(), agon.interference_monitor(RATE_HZ)
    endless, sink = blocks.vector_source_c(capture().tolist(), repeat=True), AwaitingSink(20, 0)
    flowgraph.connect(endless, monitor, sink)
    flowgraph.start()
    assert sink.arrived.wait(PATIENCE_S)
    flowgraph.lock()
    taken_before = monitor.nitems_read(0)
    flowgraph.unlock()
    # Only now: lock() does not wait for the sink. And more than the monitor can have been holding.
    sink.snapshots = 60
    sink.arrived.clear()
    assert sink.arrived.wait(PATIENCE_S)
    flowgraph.stop()
    flowgraph.wait()
    assert monitor.summary()["samples_in"] > max(taken_before, monitor.nitems_read(0))
