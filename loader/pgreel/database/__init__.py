"""Reaching a database, and putting pgreel into one."""
