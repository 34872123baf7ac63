"""What pgreel computes: arrays in, arrays out. PL/Python and the loader both import it."""

import gc
import os
import sys

__version__ = "0.1.0"

# ONNX Runtime reads this when it is imported, and every process that runs a model imports this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if "plpy" in sys.builtin_module_names:
    # A server can surely write only to its working directory, the cluster. Base backups skip this prefix.
    os.environ.setdefault("NUMBA_CACHE_DIR", "pgsql_tmp_pgreel")
    # A backend is one of many: on a busy server, a pool of spinning threads in each is slower than none.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most of a connection's first search is imports, which the usual pace of garbage collection slows down.
    gc.set_threshold(20_000)
