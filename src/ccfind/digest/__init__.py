"""The digest: what was done within a span of time."""
