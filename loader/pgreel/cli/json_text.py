"""Marking text as JSON, in a module of its own so that printing does not import psycopg."""


class Json(str):
    """A JSON document, which is printed as it is."""
