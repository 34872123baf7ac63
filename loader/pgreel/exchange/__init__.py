"""Importing users' files into the database, and exporting results as pictures, films and timelines."""
