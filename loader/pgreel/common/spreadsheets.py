"""Keeping users' text from being run by a spreadsheet."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A CSV cell that starts with one of these is written with an apostrophe before it."""
