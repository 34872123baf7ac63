"""Parsing and writing the files that users exchange: tables, shot lists, topics and timelines. No database."""
