"""What pgreel computes: arrays in, arrays out. PL/Python and the loader both import it."""

import os

__version__ = "0.2.0"

# ONNX Runtime reads this when it is imported, and every process that runs a model imports this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
