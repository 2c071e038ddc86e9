import json

from edgefq.runtime.backends import WINOGRAD_INT8
from edgefq.runtime.bundle import Bundle
from edgefq_calibration.bundle_writer import BundleWriter
from edgefq_calibration.integer_layers import split_graph
from edgefq_calibration.table import TABLE, read_tables


def test_the_shipped_layers_are_those_of_the_int8_graph():
    bundle = Bundle()
    stored = json.loads(bundle.graph("ridges", WINOGRAD_INT8).files[1].read_text())
    assert split_graph(bundle.graph("ridges", "int8").path).layers == stored
    assert split_graph(bundle.graph("finder", "int8").path) is None


def test_a_layer_left_in_float_ends_the_integer_layers(tmp_path, matcher, contact):
    (writer := BundleWriter(tmp_path)).copy_networks(Bundle(), ["finder", "ridges"])
    table, layers = read_tables(tmp_path / TABLE)["ridges"], writer.float_graph("ridges").layers
    table.float_layers[:] = [layers[4]]
    writer.quantise("ridges", table)
    plan = json.loads((tmp_path / "ridges.int8.layers.json").read_text())
    assert sum(layer["kind"] == "convolve" for layer in plan["layers"]) == 4
    template = type(matcher)(tmp_path, backend="cpu").template(contact)
    assert template.embedding @ matcher.template(contact).embedding > 0.99

    table.float_layers[:] = [layers[0]]
    writer.quantise("ridges", table)
    assert WINOGRAD_INT8 not in Bundle(tmp_path).network("descriptors").graphs
    assert not [*tmp_path.glob("*winograd*"), *tmp_path.glob("*layers*")]
