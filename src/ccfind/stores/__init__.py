"""Where sessions lie."""
