"""The entry point. Each worker process imports this module again, so it imports the commands only to run them."""

import gc


def main() -> None:
    # Collecting garbage during the imports and at exit would take a quarter of a short command's time.
    gc.set_threshold(20_000)
    try:
        from pgreel.cli.main import run

        run()
    except KeyboardInterrupt:  # Typer does the same, but only once it is imported.
        raise SystemExit(130) from None
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
