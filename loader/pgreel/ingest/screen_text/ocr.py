"""RapidOCR's two steps, apart, so that a line which was read before need only be found."""

import threading
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rapidocr import RapidOCR
from rapidocr.utils.process_img import get_rotate_crop_image

from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.runtime.errors import PgreelError

Corners = NDArray[np.float32]
"""The four corners of a line, clockwise from its top left."""

SHORT_SIDE = 736
"""RapidOCR enlarges a picture to this before it looks for lines."""
LONG_SIDE = 2000

_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
_GRID = 32
_opening = threading.Lock()


def model_paths() -> dict[str, str]:
    """The models in RapidOCR's own package. Without their paths, it would download whichever it lacks."""
    paths = {step: files("rapidocr") / "models" / name for step, name in _MODELS.items()}
    if missing := [path.name for path in paths.values() if not path.is_file()]:
        raise PgreelError(f"the installed rapidocr lacks {missing[0]}; install pgreel with its extra `screen-text`")
    return {step: str(path) for step, path in paths.items()}


def find_lines(picture: Picture, scale: float) -> list[Corners]:
    """Look for lines in the picture at a scale. The corners are in its own pixels."""
    height, width = picture.shape[:2]
    size = [max(_GRID, round(side * scale / _GRID) * _GRID) for side in (width, height)]
    scaled = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)
    found = getattr(_engine("Det")(cv2.cvtColor(scaled, cv2.COLOR_RGB2BGR)), "boxes", None)
    return [] if found is None else list((found * [width / size[0], height / size[1]]).astype(np.float32))


def read_line(picture: Picture, corners: Corners) -> tuple[str, float]:
    """The text within some corners, and the confidence in it."""
    if min(np.linalg.norm(corners[0] - corners[n]) for n in (1, 3)) < 3:
        return "", 0.0
    crop = cv2.cvtColor(get_rotate_crop_image(picture, corners.copy()), cv2.COLOR_RGB2BGR)
    read = _engine("Rec")(crop)
    texts = getattr(read, "txts", None)
    return (" ".join(texts[0].split()), float(read.scores[0])) if texts else ("", 0.0)


def box_around(corners: Corners) -> Box:
    (left, top), (right, bottom) = corners.min(axis=0).round().tolist(), corners.max(axis=0).round().tolist()
    return Box(int(left), int(top), max(1, int(right - left)), max(1, int(bottom - top)))


def _engine(step: str) -> Any:
    with _opening:
        return _open(step)


@cache
def _open(step: str) -> RapidOCR:
    settings = {
        "Global.log_level": "critical",
        "Global.use_det": step == "Det",
        "Global.use_cls": False,
        "Global.use_rec": step == "Rec",
        "Global.use_preprocess_img": False,
        "Global.use_vertical_padding": False,
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        "Det.limit_type": "min",
        "Det.limit_side_len": _GRID,
        "Rec.rec_img_shape": [3, 48, 160],  # The width that a short line is padded to.
    }
    return RapidOCR(params=settings | {f"{name}.model_path": path for name, path in model_paths().items()})
