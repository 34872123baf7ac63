"""The parts of tools/fit_screen_time.py."""
