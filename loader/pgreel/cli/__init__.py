"""The `pgreel` command. Each command is a few lines around a SQL function or around the loader."""
