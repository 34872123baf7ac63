"""Running the ONNX graphs of reel.networks."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pgreel_extension.runtime import memory
from pgreel_extension.runtime.errors import PgreelError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_STANDARD = "Add Concat Div Gather Identity LayerNormalization MatMul Mul ReduceMax Reshape Slice Sub Transpose"
_FUSED = "DynamicQuantizeMatMul FastGelu Gelu MultiHeadAttention"
OPERATORS = dict.fromkeys(_STANDARD.split(), "") | dict.fromkeys(_FUSED.split(), "com.microsoft")
"""The operators that a graph may use, with their domains. All of them are plain arithmetic."""

# The fields of onnx.proto that a graph may have, by number: None for any value, the allowed values, or a message's
# own fields. That leaves out every place where a path can stand: external data, and tensors or graphs in attributes.
_Fields = dict[int, Any]
_TENSOR: _Fields = dict.fromkeys([1, 2, 8, 9])  # dims, data_type, name, raw_data
_ATTRIBUTE: _Fields = dict.fromkeys([1, 2, 3, 8, 20])  # name, f, i, ints, type
_NODE: _Fields = {1: None, 2: None, 4: {name.encode() for name in OPERATORS}, 5: _ATTRIBUTE, 7: {b"", b"com.microsoft"}}
_GRAPH: _Fields = {1: _NODE, 2: None, 5: _TENSOR, 11: None, 12: None}  # node, name, initializer, input, output
_MODEL: _Fields = {1: None, 7: _GRAPH, 8: None}  # ir_version, graph, opset_import
_NUMBER, _BYTES, _FLOAT = 0, 2, 5  # Protobuf's wire types.

_sessions: dict[bytes, InferenceSession] = {}
_opening = threading.Lock()


def session(sha256: bytes, graph: Callable[[], bytes]) -> InferenceSession:
    """This process's session for a graph, which is asked for only the first time. Threads may share it."""
    with _opening:
        if sha256 not in _sessions:
            _sessions[sha256] = open_graph(graph())
            memory.release()  # Parsing takes several times the graph's size.
        return _sessions[sha256]


def open_graph(graph: bytes) -> InferenceSession:
    """A session that runs on the calling thread. The graph may come from a role that must not reach files."""
    import onnxruntime

    try:
        _check(memoryview(graph), _MODEL)
    except ValueError:
        raise PgreelError("the network is not an ONNX graph") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would keep a plan for each shape of picture.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.add_session_config_entry("session.load_model_format", "ONNX")
    try:
        opened = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise PgreelError(f"the network cannot be run: {error}") from None
    # The session would hold on to the file's bytes, only to fall back on another provider.
    opened.disable_fallback()
    opened._model_bytes = None
    return opened


def _check(message: memoryview, allowed: _Fields) -> None:
    """Walk a protobuf message in place. The library would copy the weights nine times."""
    while message:
        key, message = _number(message)
        if key % 8 not in (_NUMBER, _BYTES, _FLOAT):
            raise ValueError
        number, message = (4, message) if key % 8 == _FLOAT else _number(message)
        size = 0 if key % 8 == _NUMBER else number
        value, message = message[:size], message[size:]
        rule = allowed.get(key // 8, set())
        if len(value) < size:
            raise ValueError
        if key % 8 == _BYTES and isinstance(rule, dict):
            _check(value, rule)
        elif rule is not None and not (key % 8 == _BYTES and value in rule):
            raise PgreelError("the network holds more than arithmetic on its own weights, so it is not run")


def _number(data: memoryview) -> tuple[int, memoryview]:
    """The varint at the start, and the rest."""
    number = 0
    for place, byte in enumerate(data[:10]):
        number |= byte % 128 << 7 * place
        if byte < 128:
            return number, data[place + 1 :]
    raise ValueError
