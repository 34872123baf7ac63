from dataclasses import replace
from hashlib import sha256

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from safetensors.numpy import load_file, save_file

from pgreel.ingest.features.object import DINOV2
from pgreel.ingest.networks import dinov2, hub, store
from pgreel.ingest.networks.graph import Affine, Graph
from pgreel_extension.objects.patches import network_inputs, unit
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_extension.runtime.networks import open_graph
from support.command import Pgreel
from support.footage import take, write_video

# The start of tokens 0, 1, 17 and 40 of `last_hidden_state`, from Dinov2Model of the transformers package.
PUBLISHED = [
    [-0.9462, 1.7688, 0.4073, -0.664, 1.576],
    [-0.3767, -0.0869, -0.6086, -0.8047, 2.1614],
    [-1.6127, 2.7595, -0.1832, -1.9363, 2.1405],
    [-0.7287, 2.897, -0.4231, -1.8006, 2.5027],
]


@pytest.fixture(scope="module")
def tokens():
    weights = load_file(hub.download(DINOV2) / "model.safetensors")
    y, x, c = np.mgrid[:70, :112, :3]
    picture = (127 + 120 * np.sin(x / (5 + 3 * c)) * np.cos(y / (9 - 2 * c) + x / 40)).astype(np.uint8)

    def run(graph):
        network = open_graph(graph.serialize(tokens=dinov2.add_tokens(graph, weights)))
        return network.run(None, network_inputs(picture, 5, 8))[0]

    return run(Graph(quantized=False)), run(Graph())


def test_the_graph_computes_what_the_publishers_code_does(tokens):
    assert tokens[0][[0, 1, 17, 40], :5] == pytest.approx(np.array(PUBLISHED), abs=1e-3)


def test_int8_stays_close_to_floats(tokens):
    assert (unit(tokens[0]) * unit(tokens[1])).sum(axis=1).mean() > 0.98


def test_no_pair_of_products_can_overflow_16_bits():
    """Processors without VNNI add them so."""
    constants = map(numpy_helper.to_array, onnx.load_from_string(store.graph_of(DINOV2)).graph.initializer)
    largest = max(np.abs(each.astype(int)).max() for each in constants if each.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def small_model():
    graph = Graph()
    layer = Affine(np.eye(2, dtype=np.float32), np.ones(2, np.float32))
    return onnx.load_from_string(
        graph.serialize(y=graph.linear(graph.input("x", np.float32, [1, 2]), layer, exact=True))
    )


def test_a_graph_of_plain_arithmetic_runs():
    assert open_graph(small_model().SerializeToString()).run(None, {"x": np.float32([[1, 2]])})[0].tolist() == [[2, 3]]


def test_a_graph_with_its_weights_in_a_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(small_model(), "model.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    with pytest.raises(PgreelError, match="more than arithmetic"):
        open_graph((tmp_path / "model.onnx").read_bytes())


def test_other_operators_and_tensors_in_attributes_are_refused():
    looping, nested = small_model(), small_model()
    looping.graph.node[0].op_type = "Loop"
    nested.graph.node[0].attribute.append(onnx.helper.make_attribute("value", nested.graph.initializer[0]))
    for model in looping, nested:
        with pytest.raises(PgreelError, match="more than arithmetic"):
            open_graph(model.SerializeToString())


@pytest.mark.parametrize(
    "graph", [b"", b"\xff\xff\xff", b"\x38\x01", b"\x3a\x7f", b"\x3b\x3c", b"\x80" * 11, b"a text file"]
)
def test_other_bytes_are_refused(graph):
    with pytest.raises(PgreelError, match="the network"):
        open_graph(graph)


def test_a_local_folder_gives_the_same_graph(db, tmp_path, monkeypatch):
    published = store.register(db, DINOV2)
    monkeypatch.setenv("PGREEL_CACHE", str(tmp_path))
    monkeypatch.setenv(DINOV2.variable, str(hub.download(DINOV2)))
    assert store.register(db, DINOV2) == published


def test_other_weights_are_not_mixed_with_a_databases(db, monkeypatch):
    db.execute("INSERT INTO reel.networks (name, graph) VALUES (%s, 'other')", [DINOV2.name])
    assert store.register(db, replace(DINOV2, repository="not/needed")).sha256 == sha256(b"other").digest()
    monkeypatch.setattr(store, "graph_of", lambda recipe: b"local")
    monkeypatch.setenv(DINOV2.variable, "weights")
    with pytest.raises(InputError, match="cannot be compared"):
        store.register(db, DINOV2)


def test_a_worker_takes_a_graph_from_the_cache_only_if_it_is_the_databases(db, tmp_path, monkeypatch):
    monkeypatch.setenv("PGREEL_CACHE", str(tmp_path))
    db.execute("INSERT INTO reel.networks (name, graph) VALUES (%s, 'stored')", [DINOV2.name])
    network = store.register(db, DINOV2)
    assert network.graph(db) == b"stored"
    (tmp_path / "networks").mkdir()
    (tmp_path / "networks" / f"{DINOV2.name}-{'0' * 16}.onnx").write_bytes(b"other")
    assert network.graph(db) == b"stored"
    (tmp_path / "networks" / f"{DINOV2.name}-{'1' * 16}.onnx").write_bytes(b"stored")
    assert network.graph(None) == b"stored"


def test_a_wrong_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PGREEL_CACHE", str(tmp_path))
    monkeypatch.setenv(DINOV2.variable, str(tmp_path))
    with pytest.raises(InputError, match=r"not a folder with model\.safetensors"):
        store.graph_of(DINOV2)
    save_file({"other": np.zeros(3)}, tmp_path / "model.safetensors")
    with pytest.raises(PgreelError, match="does not hold the weights"):
        store.graph_of(DINOV2)
    (tmp_path / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(PgreelError, match="does not hold the weights"):
        store.graph_of(DINOV2)


def test_offline_the_error_says_what_to_do(dsn, tmp_path):
    offline = Pgreel(PGREEL_DSN=dsn, PGREEL_CACHE=tmp_path, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    message = offline("load", write_video(tmp_path / "clip.mp4", take(0, 5)), status=1).stderr
    assert DINOV2.variable in message and "--features color" in message
