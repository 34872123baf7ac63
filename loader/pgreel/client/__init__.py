"""The Python interface: `pgreel.connect`, `pgreel.engine` and `pgreel.show`."""
