# SPDX-License-Identifier: GPL-3.0-or-later
"""The monitor on a live source: overload, stalls, and being asked and changed while it runs."""

import filecmp
import json
import queue
import threading
from functools import partial
from itertools import pairwise

import numpy as np
import pmt
import pytest
from gnuradio import agon, blocks, gr

import waiting
from agon_dsp import _native
from flowgraphs import PATIENCE_S, record_of, run, run_monitor, rx_time, source_of, tagged_records
from simulated_links import RATE_HZ, SNAPSHOT, assert_tiles, capture, noise, of_type

OVERLOAD = "overload: the detector fell behind"


class Radio(gr.sync_block):
    """Sends what is put into `deliveries`, and ends at None."""

    def __init__(self):
        super().__init__("radio", None, [np.complex64])
        self.deliveries, self.rest = queue.Queue(), np.empty(0)
        self.tags = []
        self.set_min_output_buffer(0, 1 << 20)

    def work(self, _, outputs):
        while self.tags:
            self.add_item_tag(0, self.tags.pop())
        if len(self.rest) == 0:
            self.rest = self.deliveries.get(timeout=PATIENCE_S)
        if self.rest is None:
            return -1
        count = min(len(self.rest), len(outputs[0]))
        outputs[0][:count], self.rest = self.rest[:count], self.rest[count:]
        return count


class Station:
    """A running flowgraph from a Radio to a monitor."""

    def __init__(self, rate_hz=RATE_HZ, output=True, overload="skip", **settings):
        self.radio, self.sink, self.store = Radio(), blocks.vector_sink_c(), blocks.message_debug()
        self.send = self.radio.deliveries.put
        self.monitor = agon.interference_monitor(rate_hz, overload=overload, **settings)
        self.flowgraph = gr.top_block()
        self.flowgraph.connect(self.radio, self.monitor, *[self.sink] * output)
        self.flowgraph.msg_connect(self.monitor, "events", self.store, "store")
        self.flowgraph.start()

    def notices(self):
        records = (record_of(self.store.get_message(i)) for i in range(self.store.num_messages()))
        return [record["notice"] for record in of_type(records, "notice")]

    def await_snapshots(self, count):
        wait_until(lambda: self.monitor.status()["samples_in"] > (count - 0.5) * SNAPSHOT)
        return self.monitor.status()

    def end(self):
        self.send(None)
        self.flowgraph.wait()
        return [record for _, record in tagged_records(self.sink)]


wait_until = partial(waiting.wait_until, limit_s=PATIENCE_S / 2)


def test_a_monitor_that_keeps_up_skips_nothing():
    live, patient = (run_monitor(capture(), overload=each) for each in ("skip", "wait"))
    assert live.tagged == patient.tagged


@pytest.mark.parametrize("hold, threads", [(True, 1), (False, 0)])
def test_overload_skips_snapshots_but_no_iq(tmp_path, hold, threads):
    # Copying is tens of times faster than judging such short snapshots.
    samples = np.tile(capture()[: 48 * SNAPSHOT], 8)
    sent, passed, log = (str(tmp_path / name) for name in ("sent", "passed", "log"))
    samples.tofile(sent)
    monitor = agon.interference_monitor(
        RATE_HZ, overload="skip", snapshot_symbols=819, hold=hold, threads=threads
    )
    flowgraph, copy = gr.top_block(), blocks.file_sink(8, passed)
    flowgraph.connect(blocks.file_source(8, sent), monitor, copy)
    flowgraph.connect(monitor, agon.event_sink(log, snapshots=True))
    flowgraph.run()
    copy.close()
    assert filecmp.cmp(sent, passed, shallow=False)
    with open(log) as lines:
        records = [json.loads(line) for line in lines]
    assert_tiles(records, len(samples))
    skipped = [gap["sample_count"] for gap in of_type(records, "gap") if gap["reason"] == OVERLOAD]
    assert min(skipped) >= 1 << 19
    assert records[-1]["samples_not_judged"][OVERLOAD] == sum(skipped)
    assert records[-1]["samples_judged"] > 0


def test_time_tags_do_not_split_a_skip_but_a_loss_does():
    samples, loss_at = np.tile(capture()[: 48 * SNAPSHOT], 8), 2_000_123
    count, radio = len(samples), Radio()
    radio.tags = [rx_time(at, 77 * (at >= loss_at)) for at in (*range(0, count, 50_000), loss_at)]
    for delivery in (samples, None):
        radio.deliveries.put(delivery)

    def chain(flowgraph):
        monitor = agon.interference_monitor(
            RATE_HZ, overload="skip", snapshot_symbols=819, threads=0
        )
        flowgraph.connect(radio, monitor)
        return monitor

    results = run(chain).results
    assert_tiles(results, count)
    is_skip = [result["reason"] == OVERLOAD for result in results]
    assert any(is_skip)
    assert not any(one and other for one, other in pairwise(is_skip))
    (loss,) = [result for result in results if result["reason"] == "samples were lost"]
    assert (loss["sample_start"], loss["samples_lost"]) == (loss_at, 77)


def test_an_event_outlasts_a_skip_and_a_skip_raises_none():
    engine, samples = _native.Monitor(RATE_HZ, agon.model_path("field")), capture()
    records, position = [], 0
    for start, end in np.int64(np.array([(4.5, 5.2), (13.3, 16.1), (27.4, 28.9)]) * SNAPSHOT):
        records += engine.feed(samples[position:start]) + engine.skip(end - start)
        position = end
    records += engine.feed(samples[position:]) + engine.finish()
    assert_tiles(records, len(samples))
    assert [gap["reason"] for gap in of_type(records, "gap")][:3] == [OVERLOAD] * 3
    first, _ = of_type(records, "event")
    assert first["sample_count"] == pytest.approx(14 * SNAPSHOT, abs=2 * SNAPSHOT)


def test_a_stall_is_reported_for_a_live_source_alone():
    # In this order, so that the last to stall has been silent for the shortest time.
    slow, file = Station(rate_hz=100), Station(overload="wait")
    for station in (slow, file):
        station.send(noise(8192))
    dead, live = Station(output=False), Station()
    live.send(capture()[: 6 * SNAPSHOT])
    wait_until(lambda: live.notices()[-1:] == dead.notices() == ["stalled"])
    wait_until(lambda: tagged_records(live.sink)[-1][1].get("notice") == "stalled")
    status = live.monitor.status()
    assert (status["state"], status["stalled"], status["cnr_db"]) == ("no_data", True, None)
    assert slow.notices() == file.notices() == []

    live.send(capture()[6 * SNAPSHOT : 8 * SNAPSHOT])
    assert live.await_snapshots(7)["state"] == "clean"
    for station in (live, dead, slow, file):
        station.end()
    assert live.notices()[:3] == ["carrier_found", "stalled", "resumed"]
    assert len(live.sink.data()) == 8 * SNAPSHOT


def test_a_stuck_block_downstream_stops_nothing_at_first_and_then_is_reported():
    class Stuck(gr.sync_block):
        def work(self, inputs, _):
            freed.wait(PATIENCE_S)
            return len(inputs[0])

    freed, sink, count = threading.Event(), Stuck("stuck", [np.complex64], None), 36_000_000
    monitor, flowgraph = agon.interference_monitor(RATE_HZ, overload="skip"), gr.top_block()
    flowgraph.connect(blocks.null_source(8), blocks.head(8, count), monitor, sink)
    flowgraph.start()
    wait_until(lambda: monitor.status()["stalled"])
    assert "downstream" in monitor.status()["reason"]
    assert monitor.nitems_read(0) >= 1 << 24
    freed.set()
    flowgraph.wait()
    assert sink.nitems_read(0) == count


def test_status_follows_the_stream():
    station = Station(overload="wait")
    assert station.monitor.status()["state"] == "no_data"
    station.send(capture()[: 7 * SNAPSHOT + 8000])
    clean = station.await_snapshots(7)
    assert (clean["state"], clean["events"], clean["inr_db"]) == ("clean", 0, None)
    assert clean["cnr_db"] == pytest.approx(20, abs=1)
    station.send(capture()[7 * SNAPSHOT + 8000 : 14 * SNAPSHOT + 8000])
    hit = station.await_snapshots(14)
    assert (hit["state"], hit["events"], hit["kind"]) == ("interference", 1, "carrier")
    assert hit["inr_db"] == pytest.approx(10, abs=3)
    station.send(0.01 * noise(30 * SNAPSHOT))
    assert station.await_snapshots(30)["state"] == "no_carrier"
    records = station.end()
    ended = station.monitor.status()
    assert (ended["state"], ended["gaps"]) == ("no_data", len(of_type(records, "gap")))
    assert all(ended[key] == records[-1][key] for key in ("samples_in", "samples_judged", "events"))


def test_the_view_shows_the_interferer_under_the_carrier():
    result = run_monitor(capture()[: 12 * SNAPSHOT + 5000], center_freq=1e9, first_sample=7)
    view, (event,) = result.block.view(), of_type(result.records, "event")
    assert view["sample_start"] == of_type(result.records, "snapshot")[-1]["sample_start"]
    frequency_hz, residual_db = view["frequency_hz"], view["residual_db"]
    assert event["freq_lower_hz"] < frequency_hz[residual_db.argmax()] < event["freq_upper_hz"]
    beside = (abs(frequency_hz - 1e9) < 140e3) & (abs(frequency_hz - 1e9) > 90e3)
    assert np.mean((view["spectrum_db"] - residual_db)[beside]) == pytest.approx(21, abs=2)
    assert abs(np.mean(view["symbols"] ** 4)) > 0.8


def test_the_view_without_a_carrier_is_the_whole_band():
    engine = _native.Monitor(RATE_HZ, agon.model_path("field"))
    assert engine.view() is None
    engine.feed(noise(5 * SNAPSHOT) / np.sqrt(2))
    view = engine.view()
    assert (view["locked"], len(view["symbols"]), view["frequency_hz"][0]) == (False, 0, -500e3)
    assert np.mean(view["spectrum_db"]) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("overload", ["wait", "skip"])
def test_setters_do_what_the_constructor_does(overload):
    settings = {"false_alarm_rate": 0.5, "false_events_per_day": 1e6, "center_freq": 1e9}

    def chain(flowgraph):
        monitor = agon.interference_monitor(3 * RATE_HZ, offset=150e3, overload=overload)
        for name, value in (settings | {"samp_rate": RATE_HZ}).items():
            with pytest.raises(ValueError):
                getattr(monitor, f"set_{name}")(float("nan"))
            getattr(monitor, f"set_{name}")(value)
        flowgraph.connect(source_of(capture()), monitor)
        return monitor

    records = run(chain, blocks.vector_sink_c()).records
    assert records == run_monitor(capture(), offset=150e3, **settings).records
    assert records != run_monitor(capture(), offset=150e3, center_freq=1e9).records


def test_a_retune_by_setter_is_a_gap_at_the_next_sample():
    station = Station(center_freq=1e9)
    station.send(capture()[: 5 * SNAPSHOT])
    wait_until(lambda: station.monitor.nitems_read(0) == 5 * SNAPSHOT)
    station.monitor.set_center_freq(2e9)
    station.monitor._post(pmt.intern("control"), pmt.to_pmt({"command": "calibrate"}))
    station.send(capture()[5 * SNAPSHOT : 12 * SNAPSHOT])
    records = station.end()
    (gap,) = [each for each in records if each.get("reason") == "the receiver was retuned"]
    assert gap["sample_start"] == 5 * SNAPSHOT
    assert of_type(records, "event")[0]["freq_lower_hz"] == pytest.approx(2e9, abs=300e3)
    assert "calibration_failed" in station.notices()
