"""Choosing sessions: by filter, by name, by exact text, by rank, and by spec."""
