"""Running a model file on the processor, through OpenVINO."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from thermalens.errors import FileError
from thermalens.models.card import CARD_KEY, Card, parse_card

Run = Callable[[np.ndarray], np.ndarray]  # float32 (channels, H, W) to probabilities (classes, H, W).

# OpenVINO keeps kernels for every size that it has met; unbounded, mixed sizes would eat the memory.
KERNEL_CACHE_ENTRIES = 1000


def refuse_telemetry() -> None:
    """OpenVINO, NNCF and onnxruntime report their use unless this is called before they are imported."""
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def open_model_file(path: Path, *, threads: int | None) -> tuple[Card, Run]:
    """The card, and a function that compiles the graph on its first call and runs it."""
    graph = _read_graph(path)
    import openvino

    key = ["framework", CARD_KEY]
    card = parse_card(graph.get_rt_info(key).astype(str) if graph.has_rt_info(key) else None, path)
    shapes = [port.partial_shape for port in (*graph.inputs, *graph.outputs)]
    expected = [openvino.PartialShape([1, depth, -1, -1]) for depth in (card.channels, len(card.classes))]
    if len(shapes) != 2 or not all(map(openvino.PartialShape.compatible, shapes, expected)):
        raise FileError(path, "has a card that does not describe its network")
    return card, _runner(graph, threads)


def open_graph(path: Path, *, threads: int | None) -> Run:
    """The same function for a file with no card, such as an encoder."""
    return _runner(_read_graph(path), threads)


def _read_graph(path: Path) -> Any:
    # Not `read_model`, which would hand a stranger's file to the parsers of five other formats too.
    reader = _readers().load_by_framework("onnx")
    try:
        return reader.convert(reader.load(str(path)))
    except Exception as error:  # OpenVINO's errors have no narrower base.
        raise FileError(path, "is not an ONNX file, or is cut off") from error


@cache
def _readers() -> Any:
    refuse_telemetry()
    from openvino.frontend import FrontEndManager

    return FrontEndManager()


@cache
def _core() -> Any:
    refuse_telemetry()
    import openvino

    return openvino.Core()


def _runner(graph: Any, threads: int | None) -> Run:
    settings = {
        "INFERENCE_NUM_THREADS": threads or 0,
        # Left alone it picks bfloat16 on newer processors: other answers, and some graphs fail to compile.
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,  # Each worker would pin itself to the same first core.
        "CPU_RUNTIME_CACHE_CAPACITY": KERNEL_CACHE_ENTRIES,
    }
    lock = Lock()
    request: Any = None

    def run(picture: np.ndarray) -> np.ndarray:
        nonlocal request
        with lock:
            request = request or _core().compile_model(graph, "CPU", settings).create_infer_request()
            return request.infer(picture[None], share_inputs=True)[0][0]

    return run
