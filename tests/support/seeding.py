"""pgvector draws an index's lists at random, from a generator that SQL's setseed does not reach."""

SEED = """DO LANGUAGE plpython3u $$
import ctypes
server = ctypes.CDLL(None)
server.pg_prng_seed(ctypes.byref(ctypes.c_uint64.in_dll(server, "pg_global_prng_state")), ctypes.c_uint64(0))
$$"""


def seeded(admin):
    """The connection, which now builds the same index in every run."""
    admin.execute("SET max_parallel_maintenance_workers = 0")  # Workers would decide the order of ties.
    admin.execute(SEED)
    return admin
