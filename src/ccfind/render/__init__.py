"""Rows, transcripts and JSON. Text from a transcript reaches a terminal only through `text`."""
