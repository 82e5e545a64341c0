"""Keeps the cache true to the stores. `library.Library` is the way in."""
