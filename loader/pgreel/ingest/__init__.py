"""Loading: from paths on a command line to rows."""

WORKER_IMPORTS = ("pgreel.ingest.video", "pgreel_extension.color.blocks")
"""For `workers.warm_up`. The second starts Numba, which is the slowest part."""
