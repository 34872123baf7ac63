"""The entry point. Each worker process imports this module again, so it imports the commands only to run them."""

import gc
import sys


def main() -> None:
    if sys.platform == "win32" or not _has_file_locks():
        raise SystemExit("Error: pgreel does not run on Windows itself; install WSL (wsl --install), and run it there.")
    # Collecting garbage during the imports and at exit would take a quarter of a short command's time.
    gc.set_threshold(20_000)
    try:
        from pgreel.cli.main import run

        run()
    except KeyboardInterrupt:  # Typer does the same, but only once it is imported.
        raise SystemExit(130) from None
    finally:
        gc.freeze()


def _has_file_locks() -> bool:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        return False
    return True


if __name__ == "__main__":
    main()
