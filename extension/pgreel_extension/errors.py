"""Errors whose message is meant for the user."""

try:
    # Inside the server, only this base class carries an SQLSTATE to the client.
    from plpy import Error as _Base
except ImportError:
    _Base = Exception

MAX_IMAGE_BYTES = 256 * 2**20
"""Here, so that a command can refuse a larger file without importing the decoders."""


class PgreelError(_Base):  # type: ignore[misc]
    """Something stands in the way. The message names the cause and, where there is one, the fix."""

    __module__ = "pgreel"  # PL/Python prints the module before the message.
    sqlstate = "55000"  # object_not_in_prerequisite_state


class InputError(PgreelError):
    """An argument or a file is malformed, or past a stated limit."""

    __module__ = "pgreel"
    sqlstate = "22023"  # invalid_parameter_value
