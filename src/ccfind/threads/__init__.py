"""Threads: the sessions that make up one piece of work."""
