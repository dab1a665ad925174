# SPDX-License-Identifier: GPL-3.0-or-later
"""The GRC definitions of the detectors generate working callbacks, and explain their refusals."""

import runpy

import pytest
from gnuradio import gr
from gnuradio.grc.core.platform import Platform


@pytest.fixture(scope="module")
def platform():
    platform = Platform(version=gr.version(), prefs=gr.prefs(), install_prefix=gr.prefix())
    platform.build_library()
    return platform


def flowgraph_around(platform, block_id, values):
    """A source into the block, with a variable for each of these parameters."""
    flowgraph = platform.make_flow_graph()
    options = {"id": "around", "generate_options": "no_gui"}
    for name, value in options.items():
        flowgraph.options_block.params[name].set_value(value)

    def add(key, name, **parameters):
        block = flowgraph.new_block(key)
        for parameter, value in (parameters | {"id": name}).items():
            block.params[parameter].set_value(value)
        return block

    for name, value in values.items():
        add("variable", name, value=repr(value))
    source = add("blocks_null_source", "source")
    block = add(block_id, "judge", overload="skip", **{name: name for name in values})
    flowgraph.rewrite()
    flowgraph.connect(source.sources[0], block.sinks[0])
    flowgraph.rewrite()
    flowgraph.validate()
    return flowgraph


CHANGEABLE = [
    ("agon_interference_monitor", {"false_alarm_rate": 0.01, "false_events_per_day": 1}),
    ("agon_lrfhss_recognizer", {"offset": 1e3, "bandwidth": 39e3}),
]


@pytest.mark.parametrize("block_id, values", CHANGEABLE)
def test_variables_reach_the_running_block(platform, tmp_path, block_id, values):
    values = values | {"samp_rate": 1e6, "center_freq": 1e9}
    flowgraph = flowgraph_around(platform, block_id, values)
    assert flowgraph.is_valid(), flowgraph.get_error_messages()
    generator = platform.Generator(flowgraph, str(tmp_path))
    generator.write()
    script = runpy.run_path(generator.file_path)["around"]()
    for name, value in values.items():
        with pytest.raises(ValueError):
            getattr(script, f"set_{name}")(float("nan"))
        getattr(script, f"set_{name}")(value)


def test_a_refusal_names_the_field_and_its_range(platform):
    values = {"samp_rate": 1e6, "false_alarm_rate": 5}
    (message,) = flowgraph_around(platform, CHANGEABLE[0][0], values).get_error_messages()
    assert "False Alarms per Snapshot is a share, from 1e-9 to 0.5" in message
