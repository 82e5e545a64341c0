"""Accounts of the whole history, as values. Their text is in `render`."""
