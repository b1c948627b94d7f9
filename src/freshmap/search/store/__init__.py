"""The search cache, a SQLite file beside the index."""
