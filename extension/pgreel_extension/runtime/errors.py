"""Errors whose message is meant for the user."""

MAX_IMAGE_BYTES = 256 * 2**20
"""Defined here so that a command can refuse a larger file without importing the decoders."""


class PgreelError(Exception):
    """An operation cannot go ahead. The message names the cause and, where there is one, the fix."""

    sqlstate = "55000"  # object_not_in_prerequisite_state


class InputError(PgreelError):
    """An argument or a file is malformed, or past a stated limit."""

    sqlstate = "22023"  # invalid_parameter_value
