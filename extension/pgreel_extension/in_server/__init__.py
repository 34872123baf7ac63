"""The bodies of the PL/Python functions. This is the only code that talks to the server, and it runs only there."""

import gc
import os
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec

import plpy

from pgreel_extension.runtime import interrupts, memory
from pgreel_extension.runtime.errors import PgreelError

# Every PL/Python function imports this module first, so these apply before NumPy and Numba are imported.
# The server can always write to its working directory, the cluster. Base backups skip files with this prefix.
os.environ.setdefault("NUMBA_CACHE_DIR", "pgsql_tmp_pgreel")
# On a busy server, a pool of BLAS threads in every backend is slower than one thread each.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A connection's first search is mostly imports, which frequent garbage collection slows down.
gc.set_threshold(20_000)

Arguments = ParamSpec("Arguments")


def call(function: Callable[Arguments, Any], *arguments: Arguments.args, **named: Arguments.kwargs) -> Any:
    """Call a function from PL/Python. An error that is meant for the user reaches the client with its SQLSTATE.

    `pgreel_sql.wrappers` then removes the traceback. An iterator is read to its end here, so that its errors count too.
    """
    try:
        with interrupts.checked_by(_ask_server):
            result = function(*arguments, **named)
            return list(result) if isinstance(result, Iterator) else result
    except PgreelError as error:
        failure = plpy.Error(str(error))
        failure.sqlstate = error.sqlstate
        raise failure from None
    finally:
        memory.release_if_asked()


def _ask_server() -> None:
    """Any statement makes the server look for a cancel or a timeout."""
    plpy.execute("SELECT")
