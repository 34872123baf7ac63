"""Runs the named benchmarks, or all of them. Each is a module with `run(bench)`."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks._harness import Bench

HERE = Path(__file__).parent
NAMES = [module.name for module in pkgutil.iter_modules([str(HERE)]) if not module.name.startswith("_")]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data", help="the reference data")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of synthetic collections")
    parser.add_argument("--only", default="", metavar="PATTERN", help="everyday, archive: the cases whose name matches")
    parser.add_argument("--crowded", action="store_true", help="everyday: 100,000 shots as rows, not more footage")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="archive: build it there, or use the one there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark named {', '.join(unknown)}")
    for name in arguments.names or NAMES:
        print(f"\n## {name}", flush=True)
        if not arguments.data.is_dir():
            parser.error(f"the reference data is not in {arguments.data}; give --data")
        with Bench(arguments) as bench:
            importlib.import_module(f"benchmarks.{name}").run(bench)
