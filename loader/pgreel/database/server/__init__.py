"""Running and administering a server: the embedded one, installation, status and backups."""
