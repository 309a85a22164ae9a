"""Archives of the whole site, restoring them, and snapshots of an SQLite database."""
