"""The libraries that this package imports, and so a server needs."""

import importlib

MODULES = {
    "numba": "numba",
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "pillow-heif": "pillow_heif",
    "scipy": "scipy",
    "threadpoolctl": "threadpoolctl",
    "tokenizers": "tokenizers",
}
"""By the name of their distribution."""


def import_problem() -> str | None:
    for module in MODULES.values():
        try:
            importlib.import_module(module)
        except ImportError as error:
            return f"{module}: {error}"
    return None
